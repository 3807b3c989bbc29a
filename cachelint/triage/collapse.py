"""`cachelint collapse`: the entries that serve requests other than their own."""

from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any

import polars as pl

from cachelint.log.coverage import Coverage
from cachelint.log.grouping import Grouping
from cachelint.log.source import LogSource
from cachelint.triage.status import COLLAPSED_SHARE, Precision, Status, is_collapse
from cachelint.triage.survey import Survey, survey

MAX_ENTRIES = 10_000
_TENANTS_NAMED = 10


@dataclass(frozen=True)
class Entry:
    entry: str
    """The response id that the cache stored, or else the id of its origin or of its first hit."""
    origin_id: str | None
    model: str
    hits: int
    unique_requests: int
    first_seen: datetime | None
    last_seen: datetime | None
    status: Status
    differing_hits: int
    tenants: int | None
    """Among the hits that differ or could not be checked. `None` if the log has no such column."""
    users: int | None
    tenant_names: list[str]
    first_hit_id: str
    wrong_hits: int
    """Among `judged_differing`."""
    judged_differing: int
    evidence: str | None
    precision: Precision
    """For an estimate, the tenants, users and times are those of the hits that were drawn."""
    cache_key: str | None
    """What the log calls the entry's key in its store."""
    evict: bool
    """It served a hit that is shown to be wrong."""


@dataclass(frozen=True)
class Collapse:
    coverage: Coverage
    entries: list[Entry]
    """The collapsed first, and then those that serve the most distinct requests."""
    entries_left_out: int
    unchecked_hits: int
    drawn_hits: int
    """Past the ceiling it is below the log's hits, and light entries may be missing."""


def collapse(source: LogSource, limit: int = MAX_ENTRIES) -> Collapse:
    found = survey(source, Grouping(("model",)), for_eviction=True)
    entries = _suspect_entries(found)
    return Collapse(
        found.coverage,
        [_entry(source, row) for row in entries.head(limit).iter_rows(named=True)],
        len(entries[limit:]),
        int(found.groups["unchecked_hits"].sum()),
        len(found.hits),
    )


def _suspect_entries(found: Survey) -> pl.DataFrame:
    differs, weight = pl.col("differs"), pl.col("weight")
    affected = differs | pl.col("unchecked")
    shown_wrong = differs & pl.col("wrong")
    collapsed_groups = found.groups.filter(status=Status.COLLAPSED.value)["group"].implode()
    hits = found.hits.drop_nulls("entry").filter(affected.any().over("entry"))
    hits = hits.join(found.groups.select("group", "precision"), "group", maintain_order="left")
    # A request that was drawn once stands for others like it, and one drawn often for itself.
    is_single = pl.len().over("entry", "request") == 1
    is_first = pl.struct("entry", "request").is_first_distinct() & pl.col("request").is_not_null()
    hits = hits.with_columns(request_weight=is_first * pl.when(is_single).then(weight).otherwise(1))

    def distinct(name: str) -> pl.Expr:
        return pl.col(name).filter(affected).drop_nulls().unique()

    entries = hits.group_by("entry").agg(
        pl.col("model", "origin_id", "response_id", "precision").first(),
        first_hit_id=pl.first("request_id"),
        cache_key=pl.col("cache_key").drop_nulls().first(),
        hits=weight.sum().round().cast(pl.Int64),
        unique_requests=pl.sum("request_weight").round().cast(pl.Int64),
        differing_hits=weight.filter(differs).sum().round().cast(pl.Int64),
        first_seen=pl.min("timestamp"),
        last_seen=pl.max("timestamp"),
        tenants=distinct("tenant").len(),
        users=distinct("user").len(),
        tenant_names=distinct("tenant").sort().head(_TENANTS_NAMED),
        wrong_hits=shown_wrong.sum(),
        judged_differing=(differs & pl.col("judged")).sum(),
        evidence=pl.col("cause").filter(shown_wrong).drop_nulls().mode().min(),
        feeds_a_collapse=(shown_wrong & pl.col("group").is_in(collapsed_groups)).any(),
    )
    share = pl.col("wrong_hits") / pl.col("judged_differing")
    # A group can collapse through many small entries, none of which would be called so alone.
    collapsed = is_collapse(pl.col("wrong_hits"), share) | (
        pl.col("feeds_a_collapse") & (share >= COLLAPSED_SHARE)
    )
    may_be_spread = (pl.col("unique_requests") != 1) & (pl.col("hits") > 1)
    return (
        entries.filter((pl.col("differing_hits") > 0) | may_be_spread)
        .with_columns(collapsed=collapsed)
        .sort(
            ["collapsed", "unique_requests", "hits", "first_seen", "first_hit_id"],
            descending=[True, True, True, False, False],
        )
    )


def _entry(source: LogSource, row: dict[str, Any]) -> Entry:
    values: dict[str, Any] = row | {
        "entry": row["response_id"] or row["origin_id"] or row["first_hit_id"],
        "model": row["model"] or "",
        "status": Status.COLLAPSED if row["collapsed"] else Status.WATCH,
        "evict": row["wrong_hits"] > 0,
        "precision": Precision(row["precision"]),
        "tenants": row["tenants"] if "tenant" in source.columns else None,
        "users": row["users"] if "user" in source.columns else None,
    }
    return Entry(**{field.name: values[field.name] for field in fields(Entry)})
