"""`cachelint report`: how bad it is, who was hit and what to do, from one reading of the log."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

import polars as pl

from cachelint.audit.audit import Audit, audit_traffic
from cachelint.audit.breakdowns import group_values
from cachelint.judge.judge import Judge
from cachelint.judge.settings import AuditSettings
from cachelint.log.source import Coverage, LogSource
from cachelint.log.traffic import Traffic
from cachelint.models.models import Models
from cachelint.pipeline.policy import Policy
from cachelint.pipeline.policy_file import load_policy
from cachelint.replay.lookups import traffic_for
from cachelint.replay.overlap import DEFAULT_BUDGET, Overlap, overlap_traffic
from cachelint.replay.replay import DEFAULT_POLICIES, Replay, replay_traffic
from cachelint.replay.savings import Prices
from cachelint.report.apps import App, Standing, apps_of, standing_of
from cachelint.report.changes import Changes
from cachelint.report.hits import (
    IS_WRONG,
    Affected,
    Tally,
    Timeline,
    affected_by,
    commonest_first,
    hits_of,
    leaks_in,
    tallies_by,
    tally_of,
    timeline_of,
)
from cachelint.triage.collapse import Collapse, collapse
from cachelint.triage.diversity import Diversity, diversity

DEFAULT_SAMPLE = 50_000


@dataclass(frozen=True)
class Judged:
    """The logged hits, with their verdicts."""

    audit: Audit
    tally: Tally
    standing: Standing
    affected: Affected
    entries: list[str]
    """All that served a wrong hit, the worst first."""
    apps: list[App]
    causes: dict[str, int]
    """The wrong hits that each rule is the main cause of."""
    leaked_from: dict[str, int]
    """By tenant: its answers that went to another tenant."""
    breakdowns: dict[str, dict[str | None, Tally]]
    periods: tuple[dict[str | None, Tally], dict[str | None, Tally]] | None
    """By app, before and after the split."""
    timeline: Timeline | None
    templates: pl.DataFrame
    """`app`, `requests`, `constant`, and the flags `json` and `scaffold`."""

    @property
    def shows_text(self) -> bool:
        return any(app.diagnosis and app.diagnosis.example.text for app in self.apps)


@dataclass(frozen=True)
class Counted:
    """What can be said of a log with no bodies."""

    diversity: Diversity
    collapse: Collapse
    split: Diversity | None


@dataclass(frozen=True)
class Report:
    """A log with no cache has neither `judged` nor `counted`."""

    coverage: Coverage
    settings: AuditSettings
    budget: float
    judged: Judged | None = None
    counted: Counted | None = None
    replay: Replay | None = None
    overlap: Overlap | None = None


def report(
    source: LogSource,
    policies: Sequence[Policy] = (),
    settings: AuditSettings | None = None,
    models: Models | None = None,
    budget: float = DEFAULT_BUDGET,
    include_text: bool = False,
    sample: int = DEFAULT_SAMPLE,
    prices: Prices | None = None,
    split_at: datetime | None = None,
) -> Report:
    """Only the latest `sample` requests are replayed."""
    settings = settings or AuditSettings()
    models = models or Models()
    policies = list(policies or map(load_policy, DEFAULT_POLICIES))
    if "cache_hit" not in source.columns and not split_at:
        judge = Judge(traffic_for(source, policies), settings, models)
        result = Report(judge.traffic.coverage, settings, budget)
        return _with_replays(result, judge, policies, sample, prices)

    if split_at:
        source.columns.require("timestamp", needed_for="--split-at")
    groups = diversity(source)
    if not (groups.has_bodies and "response_body" in source.columns):
        split = diversity(source, split_at=split_at) if split_at else None
        counted = Counted(groups, collapse(source), split)
        return Report(groups.coverage, settings, budget, counted=counted)
    judge = Judge(traffic_for(source, policies), settings, models)
    audit = audit_traffic(judge, split_at=split_at)
    judged = _judged(audit, Changes(judge, budget, sample, policies[0]), include_text)
    result = Report(audit.coverage, settings, budget, judged)
    return _with_replays(result, judge, policies, sample, prices) if settings.use_model else result


def _with_replays(
    result: Report, judge: Judge, policies: list[Policy], sample: int, prices: Prices | None
) -> Report:
    by_similarity = [each for each in policies if each.check not in ("fingerprint", "identical")]
    return replace(
        result,
        replay=replay_traffic(judge, policies, sample, prices),
        overlap=overlap_traffic(judge, by_similarity, result.budget, sample, prices),
    )


def _judged(audit: Audit, changes: Changes, include_text: bool) -> Judged:
    pairs = audit.judgement.pairs
    hits = hits_of(audit.judgement)
    tally, wrong = tally_of(hits), hits.filter(IS_WRONG)
    apps = apps_of(hits, changes, include_text)
    # One failing app is not excused by the size of the others.
    standings = [standing_of(hits, tally, changes.budget), *(app.standing for app in apps)]
    across_tenants = leaks_in(hits).filter(pl.col("origin_tenant") != pl.col("tenant"))
    return Judged(
        audit,
        tally,
        min(standings, key=list(Standing).index),
        affected_by(hits, pairs.traffic.logged),
        list(commonest_first(wrong["entry"])),
        apps,
        commonest_first(wrong["cause"]),
        dict(across_tenants.group_by("origin_tenant").agg(pl.sum("hits")).iter_rows()),
        _breakdowns(audit, hits),
        _periods(audit, hits),
        timeline_of(hits),
        _templates(pairs.traffic),
    )


def _breakdowns(audit: Audit, hits: pl.DataFrame) -> dict[str, dict[str | None, Tally]]:
    """By model and tenant, and by whatever else tells hits apart, in the audit's order."""
    found = {}
    for name, rates in audit.breakdowns.items():
        if name in ("model", "tenant", *audit.telling_breakdowns) and name != "workload":
            tallies = tallies_by(hits, group_values(audit.judgement.pairs, name))
            found[name] = {group: tallies[group] for group in rates}
    return found


def _periods(
    audit: Audit, hits: pl.DataFrame
) -> tuple[dict[str | None, Tally], dict[str | None, Tally]] | None:
    if audit.split is None:
        return None
    apps = group_values(audit.judgement.pairs, "workload")
    is_after = (hits["timestamp"] >= audit.split.at).fill_null(False)
    before, after = (
        tallies_by(hits.filter(within), apps.filter(within)) for within in (~is_after, is_after)
    )
    return before, after


def _templates(traffic: Traffic) -> pl.DataFrame:
    shapes = pl.DataFrame(
        [
            (
                len(request.system_text) + len(request.question),
                len(each.variable_text) + sum(map(len, each.documents)),
                each.has_json,
                each.has_scaffold,
            )
            for request, each in zip(traffic.requests, traffic.extractions, strict=True)
        ],
        {"whole": pl.Int64, "varying": pl.Int64, "json": pl.Boolean, "scaffold": pl.Boolean},
        orient="row",
    )
    rows = traffic.rows.with_columns(traffic.workloads).filter("selected").drop_nulls("request")
    constant = 1 - pl.col("varying") / pl.col("whole").clip(1)
    return (
        rows.hstack(shapes[rows["request"]])
        .group_by(app=pl.col("workload").replace_strict(traffic.workload_names))
        .agg(
            pl.col("json", "scaffold").first(),
            requests=pl.len(),
            constant=constant.median().clip(0, 1),
        )
        .sort("constant", "requests", "app", descending=[True, True, False])
    )
