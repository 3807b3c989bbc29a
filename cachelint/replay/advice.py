"""Which of the replayed policies a team with no cache should turn on, if any."""

from dataclasses import dataclass

from cachelint.judge.rates import Rate
from cachelint.replay.replay import PolicyResult, Replay


@dataclass(frozen=True)
class Advice:
    budget: float
    safe: PolicyResult | None
    """Of the policies that are shown to be safe, the one with the most correct hits."""
    bolder: PolicyResult | None
    """One that serves more and looks safe, though nothing proves it."""

    @property
    def is_worthwhile(self) -> bool:
        return self.safe is not None and self.safe.overall.savings.pays_for_lookups


def advice_from(replay: Replay, budget: float) -> Advice:
    plausible = [each for each in replay.policies if _looks_safe(each.overall.rate, budget)]
    proven = [each for each in plausible if _is_safe(each.overall.rate, budget)]
    # Of two that serve the same, the later is taken: the default policies go from bold to careful.
    safe = max(reversed(proven), key=_hits_not_wrong, default=None)
    bolder = [
        each
        for each in plausible
        if each.overall.savings.pays_for_lookups
        and (safe is None or _hits_not_wrong(each) > _hits_not_wrong(safe))
    ]
    return Advice(budget, safe, max(reversed(bolder), key=_hits_not_wrong, default=None))


def _looks_safe(rate: Rate, budget: float) -> bool:
    if not rate.hits or rate.leaks:
        return False
    return max(rate.wrong / rate.hits, rate.false_positive_rate or 0) <= budget


def _is_safe(rate: Rate, budget: float) -> bool:
    """Within the budget, or with every hit known to be right, however few they are."""
    return rate.at_most <= budget or (rate.correct == rate.hits and not rate.undecided)


def _hits_not_wrong(result: PolicyResult) -> int:
    return result.overall.rate.hits - result.overall.rate.wrong
