"""The figures on whole logs in docs/numbers.md: accuracy.py FOLDER

The folder holds mixed, faq and healthy, each as NAME.parquet with NAME.labels.parquet.
"""

import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import polars as pl

from cachelint.audit.audit import audit_traffic
from cachelint.judge.judge import Judge
from cachelint.judge.pairs import logged_pairs
from cachelint.judge.rates import rate_of
from cachelint.judge.rule import Rule
from cachelint.judge.settings import AuditSettings
from cachelint.labels.labels import Labels, no_labels
from cachelint.labels.sampling import draw
from cachelint.log.loading import load_traffic
from cachelint.log.open import open_log
from cachelint.models.models import Models
from cachelint.models.verifier import Verifier
from cachelint.pipeline import load_policy
from cachelint.render.progress import show_progress
from cachelint.replay.replay import replay
from cachelint.tune.tune import tune

MINI = "sentence-transformers/all-MiniLM-L6-v2"
FOLDER = Path(sys.argv[1])
MODELS = Models(progress=show_progress)
DRAWS = 200


def log_and_labels(name: str) -> tuple:
    labels = AuditSettings(labels=FOLDER / f"{name}.labels.parquet")
    return open_log(FOLDER / f"{name}.parquet"), labels


def audit_without_labels(name: str) -> None:
    log, labelled = log_and_labels(name)
    traffic = load_traffic(log)
    result = audit_traffic(Judge(traffic, AuditSettings(), MODELS))
    keys, pairs = Judge(traffic, labelled, MODELS).labels.answer_keys, logged_pairs(traffic)
    hits = result.hits().with_columns(
        is_wrong=(keys.gather(pairs["hit"]) != keys.gather(pairs["origin"])).fill_null(False)
    )
    is_wrong, verdict = pl.col("is_wrong"), pl.col("verdict")
    figures = {
        "hits": pl.len(),
        "wrong": is_wrong.sum(),
        "precision": is_wrong.filter(verdict == "wrong").mean(),
        "recall": (verdict == "wrong").filter(is_wrong).mean(),
        "correct called wrong": (verdict == "wrong").filter(~is_wrong).mean(),
        "wrong among correct": is_wrong.filter(verdict == "correct").mean(),
        "unsure": (verdict == "unsure").mean(),
        "cause": pl.col("cause").drop_nulls().mode().min(),
    }
    print(name, hits.select(**figures).row(0, named=True), result.rate.interval)
    print("  findings:", [(each.rule, str(each.severity)) for each in result.findings])
    for row in hits.group_by("model").agg(**figures).sort("model").iter_rows():
        print("  ", row)


def once_for_each(function: Callable, key: Callable) -> Callable:
    results = {}

    def remembered(*arguments: object) -> object:
        if key(*arguments) not in results:
            results[key(*arguments)] = function(*arguments)
        return results[key(*arguments)]

    return remembered


def labelled_samples() -> None:
    log, labelled = log_and_labels("faq")
    traffic = load_traffic(log)
    judge, pairs = Judge(traffic, AuditSettings(), MODELS), logged_pairs(traffic)
    keys = Judge(traffic, labelled, MODELS).labels.answer_keys
    fits = keys.gather(pairs["hit"]) == keys.gather(pairs["origin"])
    verdicts, empty = judge.judge(pairs, logged=True).verdicts, judge.labels
    intervals = []
    # Neither depends on the labels, and they are nearly all of the work.
    Rule.outcome = once_for_each(Rule.outcome, lambda rule, *_: rule.id)
    Verifier.p_wrong = once_for_each(Verifier.p_wrong, lambda *_: 0)
    for seed in range(DRAWS):
        sample = draw(verdicts, empty, 300, seed)
        sample = sample.with_columns(correct=fits.gather(sample["pair"])).drop("pair", "is_done")
        judge.labels = Labels(pl.concat([no_labels(), sample], how="diagonal"), traffic.rows)
        intervals.append(rate_of(judge.judge(pairs, logged=True).verdicts).interval)
    widths = pl.Series([high - low for low, high in intervals])
    covered = sum(low <= 1 - fits.mean() <= high for low, high in intervals)
    print(f"300 labels: {covered} of {DRAWS} cover;", widths.describe().rows())


def policies() -> None:
    log, labelled = log_and_labels("mixed")
    runs = replay(log, (), labelled, MODELS).policies
    log, labelled = log_and_labels("faq")
    chosen = [load_policy("raw", MINI, 0.8)] + [
        replace(load_policy("adaptive", MINI), error_budget=budget) for budget in (0.01, 0.02, 0.05)
    ]
    for each in runs + replay(log, chosen, labelled, MODELS).policies:
        figures = each.overall
        counts = figures.rate.hits, figures.rate.mismatched
        print(each.policy.name, counts, figures.error_rate, figures.agreement_with_log)


def tuning() -> None:
    for name, embedder in (("faq", MINI), ("mixed", None)):
        log, labelled = log_and_labels(name)
        result = tune(log, 0.01, labelled, MODELS, load_policy("fingerprint", embedder))
        rate = result.rate
        print(f"tune {name}:", rate.hits, rate.false_positive_rate, rate.interval, result.supported)
        print("  fingerprint:", result.fingerprint_rate.hits)


for name in ("mixed", "healthy", "faq"):
    audit_without_labels(name)
policies()
tuning()
labelled_samples()
