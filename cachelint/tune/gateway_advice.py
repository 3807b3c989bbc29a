"""The nearest that a team's own cache can come with the one knob that it has."""

from dataclasses import dataclass, replace

import polars as pl

from cachelint.audit.judge import Judge
from cachelint.audit.rates import Rate, rate_of
from cachelint.pipeline.policy import Policy
from cachelint.replay.trial import Trial
from cachelint.tune.candidates import THRESHOLDS


@dataclass(frozen=True)
class GatewayAdvice:
    preset: Policy
    """With the threshold to use."""
    later: Rate | None
    """`None` if no threshold kept the budget on the earlier part."""


def advise(preset: Policy, judge: Judge, start: int, budget: float) -> GatewayAdvice:
    runs = Trial(preset, judge).sweep(THRESHOLDS)
    for threshold, verdicts in zip(THRESHOLDS, judge.judge_all([run.pairs for run in runs], -1), strict=True):
        earlier = verdicts.filter(pl.col("hit") < start)
        if rate_of(earlier).at_most <= budget and not earlier["exposes"].any():
            later = rate_of(verdicts.filter(pl.col("hit") >= start))
            return GatewayAdvice(replace(preset, threshold=threshold), later)
    return GatewayAdvice(preset, None)
