"""The nearest that a team's own cache can come with the one knob that it has."""

from dataclasses import dataclass, replace

import polars as pl

from cachelint.judge.judge import Judge
from cachelint.judge.rates import Rate, rate_of
from cachelint.pipeline.policy import Policy
from cachelint.replay.trial import Trial
from cachelint.tune.candidates import THRESHOLDS


@dataclass(frozen=True)
class GatewayAdvice:
    preset: Policy
    """With the threshold to use."""
    later: Rate
    keeps_budget: bool


def advise(preset: Policy, judge: Judge, start: int, budget: float) -> GatewayAdvice:
    """The loosest threshold within the budget on the earlier part, or else the safest."""
    runs = judge.judge_all([run.pairs for run in Trial(preset, judge).sweep(THRESHOLDS)], -1)
    bounds = [max(budget, rate_of(each.filter(pl.col("hit") < start)).at_most) for each in runs]
    at = bounds.index(min(bounds)) if min(bounds) < 1 else -1
    later = runs[at].filter(pl.col("hit") >= start)
    keeps_budget = rate_of(later).at_most <= budget and not runs[at]["exposes"].any()
    return GatewayAdvice(replace(preset, threshold=THRESHOLDS[at]), rate_of(later), keeps_budget)
