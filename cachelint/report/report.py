"""`cachelint report`: everything that the other commands find, from one reading of the log."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

import polars as pl

from cachelint.audit.audit import Audit, audit_traffic
from cachelint.judge.judge import UNSURE, WRONG, Judge
from cachelint.judge.llm_labels import transcript
from cachelint.judge.settings import AuditSettings
from cachelint.log.source import Coverage, LogSource
from cachelint.models.models import Models
from cachelint.pipeline.policy import Policy
from cachelint.pipeline.policy_file import load_policy
from cachelint.replay.lookups import traffic_for
from cachelint.replay.overlap import DEFAULT_BUDGET, Overlap, overlap_traffic
from cachelint.replay.replay import DEFAULT_POLICIES, Replay, replay_traffic
from cachelint.replay.savings import Prices
from cachelint.text.personal_data import Masker
from cachelint.triage.collapse import Collapse, collapse
from cachelint.triage.diversity import Diversity, diversity

DEFAULT_SAMPLE = 50_000
_ENTRIES = 12
_EXAMPLES = 2
_MOST_BARS = 60
_STEPS = [timedelta(seconds=each) for each in (1, 10, 60, 300, 900, 1800, 3600, 10_800, 21_600)]
_STEPS += [timedelta(days=each) for each in (1, 7, 30, 365)]


@dataclass(frozen=True)
class Affected:
    """Among the wrong hits. `None` where the log has no such column."""

    models: list[str]
    tenants: list[str] | None
    users: int | None
    first_seen: datetime | None
    last_seen: datetime | None


@dataclass(frozen=True)
class Timeline:
    step: timedelta
    bars: pl.DataFrame
    """`start`, `hits`, `wrong` and `unsure`."""


@dataclass(frozen=True)
class Example:
    request_id: str
    cached: str
    new: str
    answer: str


@dataclass(frozen=True)
class Report:
    coverage: Coverage
    diversity: Diversity | None
    """`None` for a log with no cache, like `collapse`."""
    collapse: Collapse | None
    settings: AuditSettings
    budget: float
    audit: Audit | None = None
    """`None` for a log with no bodies, or no cache."""
    affected: Affected | None = None
    timeline: Timeline | None = None
    templates: pl.DataFrame | None = None
    """`workload`, `requests`, `hits`, `wrong`, `constant`, and the flags `json` and `scaffold`."""
    examples: dict[str, list[Example]] = field(default_factory=dict)
    """Masked, by rule. Empty unless text was asked for."""
    replay: Replay | None = None
    overlap: Overlap | None = None
    split: Diversity | None = None
    """The statuses before and after a moment. `audit` has the rates."""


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
        result = Report(judge.traffic.coverage, None, None, settings, budget)
        return _with_replays(result, judge, policies, sample, prices)

    groups = diversity(source)
    result = Report(groups.coverage, groups, collapse(source, _ENTRIES), settings, budget)
    if split_at:
        result = replace(result, split=diversity(source, split_at=split_at))
    if not (groups.has_bodies and "response_body" in source.columns):
        return result
    judge = Judge(traffic_for(source, policies), settings, models)
    audit = audit_traffic(judge, split_at=split_at)
    result = replace(
        result,
        coverage=audit.coverage,
        audit=audit,
        affected=_affected(audit),
        timeline=_timeline(audit),
        templates=_templates(audit),
        examples=_examples(audit) if include_text else {},
    )
    return _with_replays(result, judge, policies, sample, prices) if settings.use_model else result


def _with_replays(
    result: Report, judge: Judge, policies: list[Policy], sample: int, prices: Prices | None
) -> Report:
    by_similarity = [each for each in policies if each.check not in ("fingerprint", "identical")]
    return replace(
        result,
        replay=replay_traffic(judge, policies, sample, prices),
        overlap=overlap_traffic(judge, by_similarity[:3], result.budget, sample, prices),
    )


def _hits(audit: Audit, *columns: str) -> pl.DataFrame:
    judgement = audit.judgement
    return judgement.verdicts.select("verdict", *map(judgement.pairs.hit, columns))


def _affected(audit: Audit) -> Affected:
    wrong = _hits(audit, "model", "tenant", "user", "timestamp").filter(verdict=WRONG)
    logged = audit.judgement.pairs.traffic.logged

    def worst_first(name: str) -> list[str]:
        counts = wrong.drop_nulls(name).group_by(name).len()
        return counts.sort("len", name, descending=[True, False])[name].to_list()

    time = pl.col("timestamp")
    return Affected(
        worst_first("model"),
        worst_first("tenant") if "tenant" in logged else None,
        wrong["user"].drop_nulls().n_unique() if "user" in logged else None,
        *wrong.select(first=time.min(), last=time.max()).row(0),
    )


def _timeline(audit: Audit) -> Timeline | None:
    hits = _hits(audit, "timestamp").drop_nulls()
    if hits.is_empty():
        return None
    span = hits["timestamp"][-1] - hits["timestamp"][0]
    step = next((each for each in _STEPS if span / each <= _MOST_BARS), _STEPS[-1])
    verdict = pl.col("verdict")
    bars = hits.group_by(start=pl.col("timestamp").dt.truncate(step)).agg(
        hits=pl.len(), wrong=(verdict == WRONG).sum(), unsure=(verdict == UNSURE).sum()
    )
    return Timeline(step, bars.sort("start"))


def _templates(audit: Audit) -> pl.DataFrame:
    traffic = audit.judgement.pairs.traffic
    shapes = pl.DataFrame(
        [
            (
                len(request.system_text) + len(request.question),
                len(each.variable_text),
                each.has_json,
                each.has_scaffold,
            )
            for request, each in zip(traffic.requests, traffic.extractions, strict=True)
        ],
        ["whole", "varying", "json", "scaffold"],
        orient="row",
    )
    rows = traffic.rows.with_columns(traffic.workloads).filter("selected").drop_nulls("request")
    wrong = audit.judgement.verdicts.filter(verdict=WRONG)["hit"].implode()
    constant = 1 - pl.col("varying") / pl.col("whole").clip(1)
    return (
        rows.hstack(shapes[rows["request"]])
        .group_by("workload")
        .agg(
            pl.col("json", "scaffold").first(),
            requests=pl.len(),
            hits=pl.col("cache_hit").sum(),
            wrong=pl.col("row").is_in(wrong).sum(),
            constant=constant.median().clip(0, 1),
        )
        .with_columns(pl.col("workload").replace_strict(traffic.workload_names))
        .sort("wrong", "requests", "workload", descending=[True, True, False])
    )


def _examples(audit: Audit) -> dict[str, list[Example]]:
    pairs = audit.judgement.pairs
    traffic = pairs.traffic
    hits = pl.DataFrame(
        {
            "id": pairs.hit("request_id"),
            "origin": pairs.origin("request"),
            "hit": pairs.hit("request"),
            "reply": pairs.frame["reply"],
        }
    ).drop_nulls(["origin", "hit"])

    def example(name: str, origin: int, hit: int, reply: int | None) -> Example:
        mask = Masker(traffic.slot_values(origin, hit)).mask
        answer = "" if reply is None else traffic.answers[reply].text
        return Example(
            name, *(mask(transcript(traffic.requests[at])) for at in (origin, hit)), mask(answer)
        )  # type: ignore[call-arg]

    return {
        finding.rule: [
            example(*row)
            for row in hits.filter(pl.col("id").is_in(finding.examples)).head(_EXAMPLES).iter_rows()
        ]
        for finding in audit.findings
        if finding.wrong_hits
    }
