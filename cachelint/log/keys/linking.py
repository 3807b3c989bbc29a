"""Hits linked to their origins by hashes alone, in memory that has a ceiling."""

from dataclasses import dataclass, replace

import polars as pl

from cachelint.log.grouping import Grouping
from cachelint.log.keys.draw import HASH_RANGE, Draw
from cachelint.log.keys.plan import KeyPlan, learn_plan
from cachelint.log.origins import link_origins
from cachelint.log.source import LogSource

MAX_DRAWN_HITS = 100_000
_GROUPS_LOOKED_AT = 20
_HIT = pl.col("cache_hit")


@dataclass(frozen=True)
class KeyedLog:
    rows: pl.DataFrame
    """The `KEYS` of the drawn hits and of misses, with `row` and the columns of `link_origins`."""
    distinct: pl.DataFrame
    """`unique_requests` and `unique_responses` among the hits of each `group`."""
    plan: KeyPlan
    bytes_a_row: float


def draw_if_large(source: LogSource, census: pl.DataFrame, at_least: int = 0) -> Draw | None:
    if census["rows"].sum() <= source.max_keyed_rows:
        return None
    return Draw.of_about(max(at_least, MAX_DRAWN_HITS), census)


def link_by_keys(
    source: LogSource, grouping: Grouping, census: pl.DataFrame, draw: Draw | None
) -> KeyedLog:
    examples = _examples(source, census)
    plan = learn_plan(examples)
    with source.progress("Hashing", None):
        keys = source.keys(plan, grouping, draw)
        rows = _linked(keys, source)
        if draw and _origin_may_be_hidden(rows).any():
            more = source.keys(plan, grouping, replace(draw, same_request_only=True))
            earlier = keys.filter(~_HIT)
            new = more.filter(~_HIT).join(
                earlier, ["request_id", "timestamp"], "anti", nulls_equal=True
            )
            rows = _linked(pl.concat([keys, new]), source)
    in_doubt = pl.lit(_origin_may_be_hidden(rows))
    rows = rows.with_columns(
        pl.when(~in_doubt).then(pl.col("origin", "peer")),
        entry=pl.when(in_doubt).then("answer").otherwise("entry"),
        ambiguous=pl.col("ambiguous") | in_doubt,
    )
    return KeyedLog(rows, count_distinct(keys, draw), plan, text_bytes(examples) / len(examples))


def count_distinct(rows: pl.DataFrame, draw: Draw | None = None) -> pl.DataFrame:
    """Each value of a drawn hit counts once. Each other one stands for those above the bar."""
    response_id = pl.when(pl.col("response_id").is_not_null()).then(pl.col("response_id").hash())
    hits = rows.lazy().filter(_HIT).with_columns(answer=pl.coalesce("answer", response_id))
    hashes = {"unique_requests": pl.col("request"), "unique_responses": pl.col("answer")}

    def count(value: pl.Expr) -> pl.Expr:
        if draw is None:
            return value.drop_nulls().n_unique()
        drawn = value.filter("drawn").drop_nulls().n_unique()
        is_counted = pl.col("drawn") | (value % HASH_RANGE < pl.col("bar"))
        others = value.filter(is_counted).drop_nulls().n_unique() - drawn
        return (drawn + others * (HASH_RANGE / pl.first("bar").clip(1))).round().cast(pl.UInt32)

    if draw:
        hits = hits.with_columns(bar=draw.bar)
    counts = hits.group_by("group").agg(**{name: count(value) for name, value in hashes.items()})
    return counts.collect(engine="in-memory")


def text_bytes(rows: pl.DataFrame) -> int:
    lengths = rows.select(pl.col(pl.String).str.len_bytes().cast(pl.Int64).sum())
    return sum(lengths.row(0))


def _examples(source: LogSource, census: pl.DataFrame) -> pl.DataFrame:
    largest = census.sort("hits", "group", descending=True).head(_GROUPS_LOOKED_AT)
    ids = pl.concat([largest["some_hits"], largest["some_misses"]]).explode().drop_nulls()
    return source.examples(ids.to_list())


def _linked(keys: pl.DataFrame, source: LogSource) -> pl.DataFrame:
    rows = keys.filter(pl.col("drawn") | ~_HIT)
    if "timestamp" in source.columns:
        rows = rows.sort("timestamp", "request_id")
    rows = rows.with_row_index("row")
    # Numbers are joined in half the time of texts.
    ids = pl.col("request_id", "response_id", "origin_id")
    numbered = rows.with_columns(pl.when(ids.is_not_null()).then(ids.hash()))
    linked = link_origins(_with_named_answers(numbered), "origin_id" in source.columns)
    return linked.with_columns(rows)


def _with_named_answers(rows: pl.DataFrame) -> pl.DataFrame:
    """A hit may be logged in other bytes than its origin, such as whole where that was a stream.

    So a hit whose answer no miss has takes that of the one miss that it names. The sample that
    is parsed shows whether that holds.
    """
    misses = rows.filter(~_HIT)
    is_new = _HIT & ~pl.col("answer").is_in(misses["answer"].implode())
    orphans = rows.filter(is_new).select("row", name=pl.coalesce("origin_id", "response_id"))
    if orphans.is_empty():
        return rows
    named = pl.concat(misses.select("answer", name=name) for name in ("request_id", "response_id"))
    named = named.join(orphans, "name", "semi").unique().unique("name", keep="none")
    return rows.update(orphans.join(named, "name").drop("name"), on="row", maintain_order="left")


def _origin_may_be_hidden(rows: pl.DataFrame) -> pl.Series:
    """The engine sent one miss for several, and it is not the hit's own request."""

    def origins(name: str) -> pl.Expr:
        return pl.col(name).gather("origin")

    crowded = pl.col("answer").filter("crowded").implode()
    name = pl.coalesce("origin_id", "response_id")
    is_named = (name == origins("request_id")) | (name == origins("response_id"))
    is_settled = (is_named & ~origins("crowded")) | (pl.col("identity") == origins("identity"))
    hidden = _HIT & pl.col("answer").is_in(crowded) & ~is_settled.fill_null(False)
    return rows.select(hidden.fill_null(False)).to_series()
