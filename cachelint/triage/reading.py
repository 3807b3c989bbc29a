"""A log's hits, each beside its origin: parsed where the log is small, and else hashed."""

from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass

import polars as pl

from cachelint.judge.pairing import logged_pairs
from cachelint.log.grouping import Grouping
from cachelint.log.keys.frames import census_of
from cachelint.log.keys.linking import (
    KeyedLog,
    count_distinct,
    draw_if_large,
    link_by_keys,
    text_bytes,
)
from cachelint.log.loading import read_batches
from cachelint.log.origins import link_origins
from cachelint.log.source import LogSource
from cachelint.log.traffic import Traffic

MAX_PARSED_ROWS = 20_000
MAX_PARSED_BYTES = 200_000_000
HAS_ONLY_A_HASH = pl.col("request").is_null() & pl.col("request_hash").is_not_null()


@dataclass(frozen=True)
class Reading:
    groups: pl.DataFrame
    """The census of each group, with its `unique_requests` and `unique_responses`."""
    rows: pl.DataFrame
    """Numbered by `row`, with each one's `group` and the columns of `compared`."""
    log: Traffic | KeyedLog
    """What `rows` were made from."""


def read_log(source: LogSource, grouping: Grouping) -> Reading:
    with source.progress("Counting", None):
        census = source.census(grouping)
    if not census["hits"].sum():
        raise source.nothing_to_check(int(census["requests"].sum()))
    if census["rows"].sum() <= MAX_PARSED_ROWS and (traffic := _parsed_whole(source, grouping)):
        rows = compared_as_judged(traffic).with_columns(grouping.of_rows(traffic.rows.schema))
        # A live table may have grown since it was counted.
        as_logged = rows.with_columns(cache_hit=pl.when(~pl.col("unflagged")).then("cache_hit"))
        census = census_of(lambda narrow: iter([narrow(as_logged.lazy()).collect()]), grouping)
        return Reading(_with_distinct(census, count_distinct(rows)), rows, traffic)
    keyed = link_by_keys(source, grouping, census, draw_if_large(source, census))
    rows = compared(keyed.rows.with_columns(partial=False))
    return Reading(_with_distinct(census, keyed.distinct), rows, keyed)


def parse_rows(source: LogSource, batches: Iterable[pl.DataFrame]) -> Traffic | None:
    """A log may have requests and, of the answers, only hashes or ids."""
    if "response_body" not in source.columns:
        batches = (each.with_columns(response_body=pl.lit(None, pl.String)) for each in batches)
    traffic = read_batches(batches, source.scope_columns, source.coverage, source.unreadable)
    if traffic is None or not traffic.requests:
        return None
    if "response_hash" in traffic.logged:
        logged = pl.when(pl.col("response_hash").is_not_null()).then(pl.col("response_hash").hash())
        rows = traffic.rows.drop("origin", "peer", "ambiguous", "entry")
        rows = rows.with_columns(answer=pl.coalesce("answer", logged))
        traffic.rows = link_origins(rows, "origin_id" in traffic.logged)
    return traffic


def compared(rows: pl.DataFrame) -> pl.DataFrame:
    """Adds to each hit what a comparison with its `peer` shows.

    - `differs`: its request or scope is not one that is known to have produced its answer.
    - `unchecked`: its origin is unknown, or one of the two requests is missing or cut.
    """
    hit = pl.col("cache_hit")
    differs = pl.col("identity") != pl.col("identity").gather("peer")
    is_partial = pl.col("partial") | pl.col("partial").gather("peer")
    unchecked = pl.col("origin").is_null() | differs.is_null() | (~differs & is_partial)
    return rows.with_columns(
        differs=hit & (differs | pl.col("ambiguous")).fill_null(False), unchecked=hit & unchecked
    )


def compared_as_judged(traffic: Traffic) -> pl.DataFrame:
    """The judge finds a peer for more of the hits whose origin is unknown."""
    peers = logged_pairs(traffic).select(row="hit", peer="origin")
    return compared(traffic.rows.update(peers, on="row", maintain_order="left"))


def _parsed_whole(source: LogSource, grouping: Grouping) -> Traffic | None:
    """`None` if the bodies are too large, or the log has hashes in the place of some."""
    if "request_body" not in source.columns:
        return None
    batches = _within_the_limit(source, grouping.columns)
    traffic = parse_rows(source, batches) if batches else None
    return traffic if traffic and traffic.rows.filter(HAS_ONLY_A_HASH).is_empty() else None


def _within_the_limit(source: LogSource, extra: Sequence[str]) -> list[pl.DataFrame] | None:
    batches, size = [], 0
    with closing(source.batches(extra)) as stream:
        for batch in stream:
            batches.append(batch)
            size += text_bytes(batch)
            if size > MAX_PARSED_BYTES:
                return None
    return batches


def _with_distinct(census: pl.DataFrame, distinct: pl.DataFrame) -> pl.DataFrame:
    groups = census.drop_nulls("group").drop("rows", "some_hits", "some_misses")
    return groups.join(distinct, "group", "left").with_columns(
        pl.min_horizontal(pl.col(name).fill_null(0), "hits").alias(name)
        for name in ("unique_requests", "unique_responses")
    )
