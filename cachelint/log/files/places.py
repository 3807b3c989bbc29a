"""A number for each row of a log, by which it can be read again without the others."""

from collections.abc import Sequence
from itertools import accumulate

import polars as pl

PLACE = "cachelint:row"


def numbered(scans: Sequence[pl.LazyFrame]) -> list[pl.LazyFrame]:
    """Each with `PLACE`, counting on from the one before.

    Polars skips the row groups that a filter on it rules out, but only where the numbers are
    given straight after the scan.
    """
    lengths = pl.collect_all(scan.select(pl.len()) for scan in scans[:-1])
    starts = accumulate((length.item() for length in lengths), initial=0)
    return [scan.with_row_index(PLACE, start) for scan, start in zip(scans, starts, strict=False)]
