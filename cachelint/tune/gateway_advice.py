"""The best that a team's own cache can do with the one knob that it has."""

from dataclasses import dataclass, replace

import polars as pl

from cachelint.gate.budgets import Budgets, Verdicts, unread_rows
from cachelint.gate.check import Outcome, worst
from cachelint.judge.judge import Judge
from cachelint.judge.rates import Rate, rate_of
from cachelint.pipeline.policy import Policy
from cachelint.replay.replay import serve
from cachelint.replay.trial import Trial
from cachelint.tune.candidates import THRESHOLDS


@dataclass(frozen=True)
class GatewayAdvice:
    preset: Policy
    """With the threshold to use or, if none keeps the budget, the strictest that was tried."""
    later: Rate
    keeps_budget: bool


def advise(preset: Policy, judge: Judge, start: int, budget: float) -> GatewayAdvice:
    """The loosest threshold that keeps the budget on both parts of the log, and passes the gate."""
    runs = judge.judge_all([run.pairs for run in Trial(preset, judge).sweep(THRESHOLDS)], -1)
    is_later = pl.col("hit") >= start
    for threshold, hits in zip(THRESHOLDS, runs, strict=True):
        policy, later = _with_threshold(preset, threshold), rate_of(hits.filter(is_later))
        highest = max(rate_of(hits.filter(~is_later)).at_most, later.at_most)
        if highest <= budget and not hits["exposes"].any() and _passes(policy, judge, budget):
            return GatewayAdvice(policy, later, keeps_budget=True)
    return GatewayAdvice(policy, later, keeps_budget=False)


def _with_threshold(policy: Policy, threshold: float) -> Policy:
    """As `--threshold` sets it: for each of its workloads too."""
    workloads = {
        name: replace(each, threshold=threshold) for name, each in policy.workloads.items()
    }
    return replace(policy, threshold=threshold, workloads=workloads)


def _passes(policy: Policy, judge: Judge, budget: float) -> bool:
    served = serve(policy, judge)
    return worst(Verdicts(served, unread_rows(served)).checks(Budgets(budget))) == Outcome.PASSED
