"""The hits before and after a moment, such as a deploy."""

from dataclasses import dataclass
from datetime import datetime

import polars as pl

from cachelint.judge.judge import WRONG, Judgement
from cachelint.judge.rates import Rate, rate_of, rates_by


@dataclass(frozen=True)
class Period:
    rate: Rate
    by_model: dict[str | None, Rate]


@dataclass(frozen=True)
class Split:
    at: datetime
    before: Period
    after: Period
    wrong_from_old_entries: int
    """Wrong hits after the split from entries written before it, which a fix does not evict."""


def split_of(judgement: Judgement, at: datetime) -> Split:
    verdicts, pairs = judgement.verdicts, judgement.pairs
    is_after = (pairs.hit("timestamp") >= at).fill_null(False)
    is_old = (pairs.origin("timestamp") < at).fill_null(False)

    def period(within: pl.Series) -> Period:
        hits = verdicts.filter(within)
        return Period(rate_of(hits), rates_by(hits, pairs.hit("model").filter(within)))

    from_old_entries = is_after & is_old & (verdicts["verdict"] == WRONG)
    return Split(at, period(~is_after), period(is_after), int(from_old_entries.sum()))
