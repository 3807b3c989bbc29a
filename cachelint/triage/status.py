"""What a group or an entry is called, and how far its counts can be trusted."""

from enum import StrEnum

import polars as pl

COLLAPSED_SHARE = 0.3
COLLAPSED_MIN_HITS = 5


class Status(StrEnum):
    """Worst first."""

    COLLAPSED = "collapsed"
    WATCH = "watch"
    OK = "ok"

    @property
    def rank(self) -> int:
        return list(Status).index(self)


class Precision(StrEnum):
    """Of the counts that compare bodies. Requests and hits of a group are always exact."""

    EXACT = "exact"
    UPPER_BOUND = "upper_bound"
    """Bodies were told apart by their bytes, so two spellings of one count twice."""
    ESTIMATE = "estimate"


def is_collapse(wrong_hits: pl.Expr, wrong_share: pl.Expr) -> pl.Expr:
    return ((wrong_hits >= COLLAPSED_MIN_HITS) & (wrong_share >= COLLAPSED_SHARE)).fill_null(False)
