"""Search many texts for one pattern, with Polars' quick engine."""

from collections.abc import Iterable
from itertools import islice

import polars as pl

_AT_ONCE = 20_000


def matches(texts: Iterable[str], pattern: str) -> pl.Series:
    """Polars needs a copy of the texts, so it gets a few at a time."""
    found, rest = pl.Series(dtype=pl.Boolean), iter(texts)
    while chunk := list(islice(rest, _AT_ONCE)):
        found.append(pl.Series(chunk, dtype=pl.String).str.contains(pattern))
    return found
