"""A sample of a log's hits, each with its origin, for a log too large to read whole.

Hits are drawn, and not entries: one collapsed entry can hold most wrong hits, and a draw of
entries would either miss it or bring back all of it. So every hit has the same weight.
"""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from cachelint.errors import NoEvidenceError
from cachelint.log.loading import load_traffic
from cachelint.log.source import LogSource
from cachelint.log.traffic import Traffic

_CHECKSUMS = 2**32


def load_sample(source: LogSource, about: int, extra: Sequence[str] = ()) -> Traffic:
    size = source.size()
    if size.hits <= about:
        return load_traffic(source, extra)
    with source.progress("Drawing the sample", None):
        drawn = source.draw_hits(_CHECKSUMS * about // size.hits)
    if not drawn:
        raise NoEvidenceError(f"--sample {about} drew no hit. Make it larger.")
    hits = [each.request_id for each in drawn]
    origins = [each.origin_id for each in drawn if each.origin_id is not None]
    traffic = load_traffic(source, extra, only_ids={*hits, *origins})

    # Among so few misses, a hit could find an origin that the whole log leaves in doubt.
    name = pl.col("request_id")
    in_doubt = pl.col("cache_hit") & name.is_in(
        [each.request_id for each in drawn if each.ambiguous]
    )
    rows = traffic.rows.with_columns(
        pl.when(~in_doubt).then(pl.col("origin", "peer")),
        entry=pl.when(in_doubt).then("row").otherwise("entry"),
        ambiguous=in_doubt,
        selected=pl.col("selected") & pl.col("cache_hit"),
    )
    coverage = source.coverage(size.requests, size.hits)
    return replace(traffic, rows=rows, coverage=coverage, is_sample=True)
