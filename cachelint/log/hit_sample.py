"""A sample of a log's hits, each with its origin, for a log too large to read whole.

Hits are drawn, and not entries: one collapsed entry can hold most wrong hits, and a draw of
entries would either miss it or bring back all of it. So every hit has the same weight.
"""

from collections.abc import Sequence
from dataclasses import replace
from zlib import crc32

import polars as pl

from cachelint.errors import NoEvidenceError
from cachelint.log.grouping import Grouping
from cachelint.log.keys.draw import Draw
from cachelint.log.keys.linking import draw_if_large, link_by_keys
from cachelint.log.loading import load_traffic
from cachelint.log.source import LogSource, Size
from cachelint.log.traffic import Traffic

_CHECKSUMS = 2**32
ROWS_READ_WHOLE = 5_000
_HITS_AROUND_ONE = 300


def load_sample(source: LogSource, about: int, extra: Sequence[str] = ()) -> Traffic:
    source.columns.require("cache_hit")
    size = source.size()
    if size.hits <= about:
        return load_traffic(source, extra)
    census = source.census(Grouping())
    rows = link_by_keys(source, Grouping(), census, draw_if_large(source, census, about)).rows
    hits = _hits_with_origin_ids(rows)
    # By a checksum of the id, so that every engine and every run draws the same ones.
    checksums = pl.Series([crc32(name.encode()) for name in hits["request_id"]], dtype=pl.Int64)
    drawn = hits.filter(checksums < _CHECKSUMS * about // max(len(hits), 1))
    if drawn.is_empty():
        raise NoEvidenceError(f"--sample {about} drew no hit. Make it larger.")
    return _load(source, size, drawn, extra)


def load_around(source: LogSource, hit_id: str) -> Traffic:
    """One hit and its origin, with enough of its model's traffic for the rules to weigh it."""
    size = source.size()
    if size.rows <= ROWS_READ_WHOLE:
        return load_traffic(source)
    by_model = Grouping(("model",))
    model = pl.concat(source.batches(only_ids=[hit_id]))["model"].fill_null("")
    census = source.census(by_model).filter(pl.col("group").is_in(model.implode()))
    requests, hits = census.select(pl.sum("requests", "hits")).row(0)
    draw = replace(
        Draw.of_about(_HITS_AROUND_ONE, census),
        misses_are_rarer_by=max(1, (requests - hits) // max(hits, _HITS_AROUND_ONE)),
        with_ids=(hit_id,),
    )
    rows = link_by_keys(source, by_model, census, draw).rows
    misses = rows.filter("drawn", ~pl.col("cache_hit"))["request_id"]
    return _load(source, size, _hits_with_origin_ids(rows), (), misses.to_list())


def _hits_with_origin_ids(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.with_columns(origin_id=pl.col("request_id").gather("origin")).filter("cache_hit")


def _load(
    source: LogSource,
    size: Size,
    hits: pl.DataFrame,
    extra: Sequence[str],
    other_ids: Sequence[str] = (),
) -> Traffic:
    ids = {*hits["request_id"], *hits["origin_id"].drop_nulls(), *other_ids}
    traffic = load_traffic(source, extra, only_ids=ids)

    # Among so few misses, a hit could find an origin that the whole log leaves in doubt.
    name = pl.col("request_id")
    in_doubt = pl.col("cache_hit") & name.is_in(hits.filter("ambiguous")["request_id"].implode())
    rows = traffic.rows.with_columns(
        pl.when(~in_doubt).then(pl.col("origin", "peer")),
        entry=pl.when(in_doubt).then("row").otherwise("entry"),
        ambiguous=in_doubt,
        selected=pl.col("selected") & pl.col("cache_hit"),
    )
    coverage = source.coverage(size.requests, size.hits)
    return replace(traffic, rows=rows, coverage=coverage, is_sample=True)
