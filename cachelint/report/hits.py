"""The one table of hits that every figure of the report is counted from, so that they agree."""

from dataclasses import dataclass
from datetime import datetime, timedelta

import polars as pl

from cachelint.audit.entries import entry_of_each_hit
from cachelint.judge.fit import ESTIMATED_BASES
from cachelint.judge.judge import CORRECT, UNSURE, WRONG, Judgement

KINDS = ("mismatch", "leak", "stale", "unfit")
IS_WRONG = pl.col("verdict") == WRONG
IS_ESTIMATE = pl.col("basis").is_in(ESTIMATED_BASES)
_MOST_BARS = 60
_STEPS = [timedelta(seconds=each) for each in (1, 10, 60, 300, 900, 1800, 3600, 10_800, 21_600)]
_STEPS += [timedelta(days=each) for each in (1, 7, 30, 365)]


@dataclass(frozen=True)
class Tally:
    """Each hit is wrong, right or unknown, and each wrong one is of one kind."""

    hits: int
    wrong: int
    right: int
    unknown: int
    estimated_wrong: int
    estimated_right: int
    kinds: dict[str, int]

    @property
    def surely_wrong(self) -> int:
        return self.wrong - self.estimated_wrong

    @property
    def surely_right(self) -> int:
        return self.right - self.estimated_right

    @property
    def has_estimates(self) -> bool:
        return bool(self.estimated_wrong or self.estimated_right)


@dataclass(frozen=True)
class Affected:
    """Who got a wrong answer. `None` where the log has no such column."""

    tenants: list[str] | None
    """The worst hit first."""
    users: int | None
    first_seen: datetime | None
    last_seen: datetime | None


@dataclass(frozen=True)
class Timeline:
    step: timedelta
    bars: pl.DataFrame
    """`start`, `wrong`, `unknown` and `right`."""
    undated: int


def hits_of(judgement: Judgement) -> pl.DataFrame:
    """The verdicts, with who asked, when, in which app, and the entry that answered."""
    pairs = judgement.pairs
    of_origin = pl.when("origin_known").then
    return judgement.verdicts.with_columns(
        *map(pairs.hit, ("request_id", "timestamp", "model", "tenant", "user", "request")),
        workload=pairs.workload,
        entry=entry_of_each_hit(judgement),
        origin_id=of_origin(pairs.origin("request_id")),
        origin_tenant=pairs.origin("tenant"),
        origin_request=pairs.origin("request"),
        answer_number=pairs.frame["answer_number"],
    )


def tally_of(verdicts: pl.DataFrame) -> Tally:
    return _tally(verdicts.select(**_counts()).row(0, named=True))


def tallies_by(hits: pl.DataFrame, groups: pl.Series) -> dict[str | None, Tally]:
    """The worst group first."""
    counts = hits.group_by(group=groups.cast(pl.String)).agg(**_counts())
    ordered = counts.sort("wrong", "unknown", "hits", "group", descending=[True, True, True, False])
    return {row.pop("group"): _tally(row) for row in ordered.iter_rows(named=True)}


def _counts() -> dict[str, pl.Expr]:
    is_right = pl.col("verdict") == CORRECT
    return {
        "hits": pl.len(),
        "wrong": IS_WRONG.sum(),
        "right": is_right.sum(),
        "unknown": (pl.col("verdict") == UNSURE).sum(),
        "estimated_wrong": (IS_WRONG & IS_ESTIMATE).sum(),
        "estimated_right": (is_right & IS_ESTIMATE).sum(),
        **{kind: (pl.col("kind") == kind).sum() for kind in KINDS},
    }


def _tally(counts: dict[str, int]) -> Tally:
    kinds = {kind: counts.pop(kind) for kind in KINDS}
    return Tally(**counts, kinds=kinds)


def commonest_first(values: pl.Series) -> dict[str, int]:
    counts = values.drop_nulls().rename("value").value_counts()
    return dict(counts.sort("count", "value", descending=[True, False]).iter_rows())


def affected_by(hits: pl.DataFrame, logged: frozenset[str]) -> Affected:
    wrong = hits.filter(IS_WRONG)
    time = pl.col("timestamp")
    return Affected(
        list(commonest_first(wrong["tenant"])) if "tenant" in logged else None,
        wrong["user"].drop_nulls().n_unique() if "user" in logged else None,
        *wrong.select(first=time.min(), last=time.max()).row(0),
    )


def leaks_in(hits: pl.DataFrame) -> pl.DataFrame:
    """`origin_tenant`, `tenant`, `cause`, `entry` and `hits`, the largest first."""
    columns = ["origin_tenant", "tenant", "cause", "entry"]
    leaks = hits.filter(kind="leak").group_by(columns, maintain_order=True).len("hits")
    return leaks.sort("hits", descending=True, maintain_order=True)


def timeline_of(hits: pl.DataFrame) -> Timeline | None:
    dated = hits.drop_nulls("timestamp")
    if dated.is_empty():
        return None
    span = dated["timestamp"][-1] - dated["timestamp"][0]
    step = next((each for each in _STEPS if span / each <= _MOST_BARS), _STEPS[-1])
    counts = {name: _counts()[name] for name in ("wrong", "unknown", "right")}
    bars = dated.group_by(start=pl.col("timestamp").dt.truncate(step)).agg(**counts)
    return Timeline(step, bars.sort("start"), len(hits) - len(dated))
