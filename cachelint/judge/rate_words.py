"""A rate in words. An estimate is marked as one, and what nothing shows is never 0%."""

import math

from cachelint.common.percentages import percent
from cachelint.judge.rates import Rate

ESTIMATE_MARK = "~"
UNKNOWN_MARK = "?"
# An end of the interval stands in for the rate only where it says something.
_USEFUL_UPPER_END = 0.1
_USEFUL_LOWER_END = 0.01


def is_unknown(rate: Rate) -> bool:
    return _unsure_hits_outweigh(rate) and _bound(rate) is None


def is_estimate(rate: Rate) -> bool:
    return bool(rate.undecided) and not _unsure_hits_outweigh(rate)


def rate_figure(rate: Rate) -> str:
    """For a table: `4.0%`, `~4.0%`, `<4.0%`, `>4.0%` or `?`."""
    if _unsure_hits_outweigh(rate):
        return _bound(rate) or UNKNOWN_MARK
    return (ESTIMATE_MARK if rate.undecided else "") + percent(rate.false_positive_rate)


def rate_in_words(rate: Rate) -> str:
    """For a sentence: `4.0%`, `an estimated 4.0%`, `under 4.0%` or `an unknown share`."""
    if _unsure_hits_outweigh(rate):
        return _bound(rate, "under ", "over ") or "an unknown share"
    share = percent(rate.false_positive_rate)
    return f"an estimated {share}" if rate.undecided else share


def _unsure_hits_outweigh(rate: Rate) -> bool:
    """The rate does not count them, so it says little where they outnumber those that it does."""
    if not rate.undecided or rate.sampled:
        return False
    not_counted = min(rate.unsure, rate.undecided) - rate.past_budget
    return rate.basis == "none" or not_counted > (rate.false_positive_rate or 0) * rate.hits


def _bound(rate: Rate, under: str = "<", over: str = ">") -> str | None:
    """Rounded outwards, as the interval is."""
    if rate.at_most <= _USEFUL_UPPER_END:
        return under + percent(math.ceil(rate.at_most * 1000) / 1000)
    if rate.at_least >= _USEFUL_LOWER_END:
        return over + percent(math.floor(rate.at_least * 1000) / 1000)
    return None
