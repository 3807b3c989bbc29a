"""`cachelint overlap`: can any threshold separate right matches from wrong ones?"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from cachelint.judge.judge import CORRECT, UNSURE, WRONG, Judge
from cachelint.judge.rates import Rate, rate_of
from cachelint.judge.settings import AuditSettings
from cachelint.log.source import Coverage, LogSource
from cachelint.models.models import Models
from cachelint.pipeline.policy import Policy
from cachelint.pipeline.policy_file import load_policy
from cachelint.replay.cache import Floats
from cachelint.replay.lookups import replayable, traffic_for
from cachelint.replay.savings import Costs, Prices, Savings
from cachelint.replay.trial import Trial

DEFAULT_POLICIES = ("raw", "extract")
DEFAULT_BUDGET = 0.05
THRESHOLDS = (*(step / 100 for step in range(54, 100)), 0.995, 0.998, 0.999, 1.0)
BIN_EDGES = np.linspace(0, 1, 51)
"""Similarities under 0 count in the first bin."""


@dataclass(frozen=True)
class Point:
    threshold: float
    hit_rate: float
    rate: Rate
    savings: Savings


@dataclass(frozen=True)
class PolicyOverlap:
    policy: Policy
    correct: list[int]
    """How many nearest neighbours in each bin of `BIN_EDGES` deserve the same answer."""
    wrong: list[int]
    unsure: list[int]
    auc: float | None
    """The chance that a correct match is more similar than a wrong one."""
    overlap: float | None
    """The share of the two distributions that lies under both."""
    sweep: list[Point]
    proven: Point | None
    """Where the whole interval is within the budget: the nearest, or with no cache the loosest."""
    plausible: Point | None
    """The nearest where the rate itself is."""


@dataclass(frozen=True)
class Overlap:
    coverage: Coverage
    budget: float
    policies: list[PolicyOverlap]
    before_sample: int


def overlap(
    source: LogSource,
    policies: Sequence[Policy] = (),
    settings: AuditSettings | None = None,
    models: Models | None = None,
    budget: float = DEFAULT_BUDGET,
    sample: int | None = None,
    prices: Prices | None = None,
) -> Overlap:
    policies = list(policies or map(load_policy, DEFAULT_POLICIES))
    judge = Judge(traffic_for(source, policies), settings or AuditSettings(), models or Models())
    return overlap_traffic(judge, policies, budget, sample, prices)


def overlap_traffic(
    judge: Judge,
    policies: Sequence[Policy],
    budget: float = DEFAULT_BUDGET,
    sample: int | None = None,
    prices: Prices | None = None,
) -> Overlap:
    rows, costs = replayable(judge.traffic, sample), Costs(judge, prices)
    return Overlap(
        judge.traffic.coverage,
        budget,
        [_measure(each, judge, rows, budget, costs) for each in policies],
        len(replayable(judge.traffic)) - len(rows),
    )


def _measure(
    policy: Policy, judge: Judge, rows: pl.DataFrame, budget: float, costs: Costs
) -> PolicyOverlap:
    # A check that calls a model or keeps a state would hide what the similarity alone can do.
    checks = ("verify", "adaptive")
    trial = Trial(replace(policy, check="none") if policy.check in checks else policy, judge, rows)
    thresholds = sorted({*THRESHOLDS, policy.threshold})
    neighbours, similarity = trial.nearest_earlier()
    formed = [run.pairs for run in trial.sweep(thresholds)]
    nearest, *swept = judge.judge_all([neighbours, *formed], 1 + thresholds.index(policy.threshold))
    sweep = [
        Point(
            threshold, len(hits) / len(trial.rows), rate_of(hits), costs.savings(rows["row"], hits)
        )
        for threshold, hits in zip(thresholds, swept, strict=True)
    ]
    similarity = similarity.clip(0, 1)
    weights, fit = nearest["stands_for"].to_numpy(), nearest["fit"].to_numpy()
    correct, wrong, unsure = (weights * (fit == verdict) for verdict in (CORRECT, WRONG, UNSURE))
    correct_bins, wrong_bins = _histogram(similarity, correct), _histogram(similarity, wrong)
    has_both = correct.any() and wrong.any()
    # With no cache yet there is no threshold to stay near, and the loosest saves most.
    wanted = thresholds[0] if judge.traffic.coverage.uncached else policy.threshold
    return PolicyOverlap(
        policy,
        correct=correct_bins,
        wrong=wrong_bins,
        unsure=_histogram(similarity, unsure),
        auc=_auc(similarity, correct, wrong) if has_both else None,
        overlap=_shared_area(correct_bins, wrong_bins) if has_both else None,
        sweep=sweep,
        proven=_nearest_within(sweep, wanted, lambda rate: rate.at_most <= budget),
        plausible=_nearest_within(
            sweep, policy.threshold, lambda rate: (rate.false_positive_rate or 0) <= budget
        ),
    )


def _histogram(similarity: Floats, weights: Floats) -> list[int]:
    counts, _ = np.histogram(similarity, BIN_EDGES, weights=weights)
    return [round(count) for count in counts]


def _shared_area(bins: list[int], other_bins: list[int]) -> float:
    shares, other_shares = np.divide(bins, sum(bins)), np.divide(other_bins, sum(other_bins))
    return float(np.minimum(shares, other_shares).sum())


def _auc(similarity: Floats, correct: Floats, wrong: Floats) -> float:
    """`correct` and `wrong` are each pair's weight as such."""
    # Rounded, so that texts the embedder cannot tell apart tie.
    _, rank = np.unique(similarity.round(5), return_inverse=True)
    wrong_at = np.bincount(rank, wrong)
    wrong_below = wrong_at.cumsum() - wrong_at / 2  # A tie counts as half.
    return float(wrong_below[rank] @ correct / correct.sum() / wrong.sum())


def _nearest_within(
    sweep: list[Point], current: float, is_within: Callable[[Rate], bool]
) -> Point | None:
    within = [point for point in sweep if point.rate.hits and is_within(point.rate)]
    return min(within, key=lambda point: abs(point.threshold - current), default=None)
