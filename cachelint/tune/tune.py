"""`cachelint tune`: the policy with the most correct hits that the gate accepts."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

import polars as pl

from cachelint.errors import InputError, NoEvidenceError
from cachelint.gate.budgets import Budgets, Verdicts
from cachelint.gate.check import Check, Outcome, worst
from cachelint.judge.judge import Judge
from cachelint.judge.rates import Rate, clopper_pearson, rate_of, rates_by
from cachelint.judge.settings import AuditSettings
from cachelint.labels.labels import Labels, no_labels
from cachelint.log.source import Coverage, LogSource
from cachelint.models.models import Models
from cachelint.pipeline.policy import Policy
from cachelint.pipeline.policy_file import load_policy
from cachelint.replay.lookups import replayable, traffic_for
from cachelint.replay.replay import Served, serve
from cachelint.templates.learning import learn_templates
from cachelint.tune.answer_keys import keys_from_fresh_answers
from cachelint.tune.candidates import Candidate, Search, ladder
from cachelint.tune.gateway_advice import GatewayAdvice, advise


@dataclass(frozen=True)
class Choice:
    workload: str
    name: str
    candidate: Candidate
    requests: int
    """Of the later part, like `rate`."""
    rate: Rate | None


@dataclass(frozen=True)
class Tuning:
    coverage: Coverage
    budget: float
    policy: Policy
    choices: list[Choice]
    fitted_on: int
    tested_on: int
    tested_since: datetime | None
    rate: Rate
    fingerprint_rate: Rate
    checks: list[Check]
    """The gate's, on the later part."""
    policies_tested: int
    has_keys: bool
    derived_keys: pl.DataFrame | None
    gateway: GatewayAdvice | None

    @property
    def supported(self) -> bool:
        return worst(self.checks) == Outcome.PASSED


def tune(
    source: LogSource,
    budget: float,
    settings: AuditSettings | None = None,
    models: Models | None = None,
    base: Policy | None = None,
    preset: Policy | None = None,
    holdout: float = 0.5,
) -> Tuning:
    """`base` is the fingerprint policy with the team's embedder, and `preset` their own cache."""
    settings = settings or AuditSettings()
    base = replace(
        base or load_policy("fingerprint"), name="tuned", store_unfit=False, honour_bypass=True
    )
    if not 0 < holdout < 1:
        raise InputError("--holdout must leave a part to fit on and a part to test on. Try 0.5.")
    traffic = traffic_for(source, [base, *filter(None, [preset])])
    # The model's verdicts cannot pass a gate, so they are not worth computing here.
    judge = Judge(traffic, replace(settings, use_model=False), models or Models())
    rows = replayable(traffic)
    fitted_on = round(len(rows) * (1 - holdout))
    if not 0 < fitted_on < len(rows):
        raise NoEvidenceError(f"{len(rows):,} requests are too few to tune on. Widen --since.")
    derived = _derive_keys(judge)
    start = rows["row"][fitted_on]
    templates = learn_templates(
        traffic.requests[at] for at in rows["request"].head(fitted_on).unique()
    )
    base = replace(
        base,
        templates=templates,
        required_scope=tuple(
            name for name, column in traffic.scope.items() if column in traffic.logged
        ),
    )
    workloads = pl.Series([each.workload for each in traffic.extractions_by(templates)])
    rows = rows.with_columns(tuned_workload=workloads.gather(rows["request"]))
    later = rows.slice(fitted_on)

    found = Search(base, judge, rows.head(fitted_on), settings.use_model).run()
    choices = list(ladder(found, budget))
    boldest = max((at for at, each in enumerate(choices) if _keeps(each, budget)), default=0)
    for tested, choice in enumerate(reversed(choices[: boldest + 1]), 1):  # noqa: B007
        policy = _policy(base, choice)
        served = serve(policy, judge)
        checks = _gate_checks(served, serve(policy, judge, rows=later), start, budget)
        if worst(checks) == Outcome.PASSED:
            break
    verdicts = served.judgement.verdicts.filter(pl.col("hit") >= start)
    fingerprint = serve(base, judge).judgement.verdicts.filter(pl.col("hit") >= start)
    return Tuning(
        traffic.coverage,
        budget,
        policy,
        _by_workload(choice, later, verdicts),
        fitted_on,
        len(later),
        later["timestamp"][0],
        rate_of(verdicts),
        rate_of(fingerprint),
        checks,
        tested,
        bool(judge.labels.answer_keys.count()),
        derived if policy.workloads else None,
        advise(preset, judge, start, budget) if preset else None,
    )


def _derive_keys(judge: Judge) -> pl.DataFrame | None:
    if (
        judge.labels.answer_keys.count()
        or (keys := keys_from_fresh_answers(judge.traffic)).is_empty()
    ):
        return None
    table = pl.concat([no_labels(), judge.labels.table, keys], how="diagonal")
    judge.labels = Labels(table, judge.traffic.rows)
    return table


def _keeps(choice: Mapping[str, Candidate], budget: float) -> bool:
    doubtful = sum(each.doubtful for each in choice.values())
    hits = doubtful + sum(each.correct for each in choice.values())
    return clopper_pearson(0, doubtful, hits)[1] <= budget


def _policy(base: Policy, choice: Mapping[str, Candidate]) -> Policy:
    variants: dict[str, Any] = {
        workload: replace(base, **each.settings, classifier=each.classifier)
        for workload, each in sorted(choice.items())
        if each.settings
    }
    return replace(base, workloads=variants)


def _gate_checks(warm: Served, cold: Served, start: int, budget: float) -> list[Check]:
    """On the later part. It must also pass from an empty cache, and on the whole log."""
    coverage, budgets = warm.judgement.pairs.traffic.coverage, Budgets(budget)
    unread = coverage.unreadable.rows + coverage.requests - len(warm.requests)
    views = [Verdicts(warm, start=start), Verdicts(cold), Verdicts(warm, unread)]
    # An empty cache serves less. If none of that is in doubt, its small count is no objection.
    if views[1].rate.correct == views[1].rate.hits and not views[1].rate.undecided:
        del views[1]
    results = [each.checks(budgets) for each in views]
    return next((checks for checks in results if worst(checks) != Outcome.PASSED), results[0])


def _by_workload(
    choice: Mapping[str, Candidate], later: pl.DataFrame, verdicts: pl.DataFrame
) -> list[Choice]:
    groups = verdicts.join(later, left_on="hit", right_on="row", maintain_order="left")
    rates = rates_by(verdicts, groups["tuned_workload"])
    model = pl.col("model").fill_null("(none)").mode().min()
    sizes = (
        later.group_by("tuned_workload")
        .agg(model, pl.len())
        .sort("len", "tuned_workload", descending=[True, False])
    )
    return [
        Choice(
            workload,
            f"{model}/{workload}",
            choice.get(workload, Candidate()),
            size,
            rates.get(workload),
        )
        for workload, model, size in sizes.iter_rows()
    ]
