"""The figures on whole logs in docs/numbers.md: accuracy.py FOLDER [FRESH_FOLDER]

The first folder holds mixed, faq, shop and healthy, each as NAME.parquet with NAME.labels.parquet,
and proxy/. The second holds what fresh_logs.py writes.
"""

import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import polars as pl
from sklearn.metrics import roc_auc_score

from cachelint.audit.audit import audit_traffic
from cachelint.judge import fit
from cachelint.judge.judge import Judge
from cachelint.judge.pairing import logged_pairs
from cachelint.judge.pairs import Pairs
from cachelint.judge.rates import rate_of
from cachelint.judge.rule import Rule
from cachelint.judge.settings import AuditSettings
from cachelint.labels.files import no_labels
from cachelint.labels.labels import Labels
from cachelint.labels.sampling import draw
from cachelint.log.loading import load_traffic
from cachelint.log.open import open_log
from cachelint.models.models import Models
from cachelint.pipeline import load_policy
from cachelint.render.progress import show_progress
from cachelint.replay.replay import replay

MINI = "sentence-transformers/all-MiniLM-L6-v2"
FOLDER = Path(sys.argv[1])
MODELS = Models(progress=show_progress)
DRAWS = 200


def log_and_labels(name: str) -> tuple:
    labels = AuditSettings(labels=FOLDER / f"{name}.labels.parquet")
    return open_log(FOLDER / f"{name}.parquet"), labels


def audit_without_labels(path: Path, labels: Path) -> None:
    traffic = load_traffic(open_log(path))
    result = audit_traffic(Judge(traffic, AuditSettings(), MODELS))
    keys = Labels.of_log(labels, traffic.rows).answer_keys
    pairs = result.judgement.pairs
    hits = result.hits().with_columns(
        is_wrong=(keys.gather(pairs.frame["hit"]) != keys.gather(pairs.frame["origin"])),
        cosine=cosines(pairs),
    )
    is_wrong, verdict = pl.col("is_wrong").fill_null(False), pl.col("verdict")
    figures = {
        "hits": pl.len(),
        "wrong": is_wrong.sum(),
        "precision": is_wrong.filter(verdict == "wrong").mean(),
        "recall": (verdict == "wrong").filter(is_wrong).mean(),
        "correct called wrong": (verdict == "wrong").filter(~is_wrong).mean(),
        "wrong among correct": is_wrong.filter(verdict == "correct").mean(),
        "unsure": (verdict == "unsure").mean(),
    }
    rounded = {name: figure.cast(pl.Float64).round(3) for name, figure in figures.items()}
    print(path.name, hits.select(**rounded).row(0, named=True), result.rate.interval)
    print("  workloads:", len(traffic.workload_list), "leaks:", result.rate.leaks)
    if (truth := hits.select(is_wrong).to_series()).any():
        by_judge = roc_auc_score(truth, hits["p_wrong"].fill_null(0.5))
        print(f"  AUC {by_judge:.3f}, of cosine {roc_auc_score(truth, -hits['cosine']):.3f}")
    for model, *row in hits.group_by("model").agg(**rounded).sort("model").iter_rows():
        print("  ", model, row, result.breakdowns["model"][model].interval)


def cosines(pairs: Pairs) -> pl.Series:
    """Of the two questions, without their template."""
    parts, embed = pairs.traffic.extractions, MODELS.embedder(MINI).embed
    sides = (pairs.hit("request"), pairs.origin("request").fill_null(pairs.hit("request")))
    ours, theirs = (embed([parts[at].variable_text for at in side]) for side in sides)
    return pl.Series((ours * theirs).sum(axis=1))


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
    verdicts, empty = judge.judge(pairs).verdicts, judge.labels
    intervals = []
    # Neither depends on the labels, and they are nearly all of the work.
    Rule.outcome = once_for_each(Rule.outcome, lambda rule, *_: rule.id)
    fit.read_with_model = once_for_each(fit.read_with_model, lambda *_: 0)
    for seed in range(DRAWS):
        sample = draw(verdicts, empty, 300, seed)
        sample = sample.with_columns(correct=fits.gather(sample["pair"])).drop("pair", "is_done")
        labels = Labels(pl.concat([no_labels(), sample], how="diagonal"), traffic.rows)
        intervals.append(rate_of(judge.with_labels(labels).judge(pairs).verdicts).interval)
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


def main() -> None:
    proxy = FOLDER / "proxy"
    audit_without_labels(proxy / "traffic.spend.jsonl.zst", proxy / "traffic.labels.csv")
    fresh = [path for folder in sys.argv[2:] for path in Path(folder).glob("*.labels.parquet")]
    shared = [FOLDER / f"{name}.labels.parquet" for name in ("mixed", "healthy", "faq", "shop")]
    for labels in (*shared, *sorted(fresh)):
        audit_without_labels(labels.with_name(labels.name.replace(".labels", "")), labels)
    policies()
    labelled_samples()


if __name__ == "__main__":
    main()
