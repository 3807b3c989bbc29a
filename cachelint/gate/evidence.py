"""How much more it would take to decide."""

import math
from collections.abc import Callable

from cachelint.judge.rates import Rate, clopper_pearson

_MOST_HITS = 10_000_000


def labels_to_settle(rate: Rate, budget: float) -> int | None:
    """The size of sample that would decide, if it looks like the rate. `None` if none would."""
    wrong = (rate.false_positive_rate or 0) * rate.hits

    def is_enough(labels: int) -> bool:
        open_share = min(1, max(0, wrong - rate.known_mismatched) / rate.undecided)
        labelled_wrong = open_share * labels
        low, high = clopper_pearson(labelled_wrong, labelled_wrong, labels)
        if labels >= rate.undecided:
            low = high = open_share
        fewest, most = (rate.known_mismatched + end * rate.undecided for end in (low, high))
        return _decides(clopper_pearson(fewest, most, rate.hits), budget)

    return _fewest(is_enough, rate.undecided) if rate.undecided else None


def what_would_settle(rate: Rate, requests: int, budget: float) -> str:
    """Assumes that more evidence will look like what there is."""
    share = rate.false_positive_rate or 0
    if labels := labels_to_settle(rate, budget):
        more = max(labels - rate.sampled, rate.sampled // 2, 1)
        return (
            f"About {more:,} more labels would settle it: run `cachelint label` with this --policy."
        )

    def is_enough(hits: int) -> bool:
        wrong = share * hits
        return _decides(clopper_pearson(wrong, wrong, hits), budget)

    hits = _fewest(is_enough, _MOST_HITS)
    if not hits:
        return "The rate is too close to the budget for any amount of traffic to settle it."
    more = max(1, math.ceil((hits / rate.hits - 1) * requests))
    labels_too = ", with labels for the hits that are not identical," if rate.undecided else ""
    return f"About {more:,} more requests{labels_too} would settle it."


def _decides(interval: tuple[float, float], budget: float) -> bool:
    low, high = interval
    return high <= budget or low > budget


def _fewest(is_enough: Callable[[int], bool], most: int) -> int | None:
    count = 1
    while not is_enough(count):
        if count >= most:
            return None
        count = min(most, math.ceil(count * 1.03))
    return count
