"""`cachelint overlap`: can any threshold separate right matches from wrong ones?"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from cachelint.audit.judge import CORRECT, WRONG, Judge
from cachelint.audit.pairs import replayed_pairs
from cachelint.audit.rates import Rate, rate_of
from cachelint.audit.settings import AuditSettings
from cachelint.log.source import Coverage, LogSource
from cachelint.log.traffic import load_traffic
from cachelint.pipeline.models import Models
from cachelint.pipeline.policy import Policy
from cachelint.pipeline.policy_file import load_policy
from cachelint.replay.lookups import lookups_for, replayable, scope_columns
from cachelint.replay.simulator import MISS, NEVER, simulate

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
    """Nearest to the policy's threshold, where the whole interval is within the budget."""
    plausible: Point | None
    """The same, where the rate itself is."""


@dataclass(frozen=True)
class Overlap:
    coverage: Coverage
    budget: float
    policies: list[PolicyOverlap]


def overlap(
    source: LogSource,
    policies: Sequence[Policy] = (),
    settings: AuditSettings | None = None,
    models: Models | None = None,
    budget: float = DEFAULT_BUDGET,
) -> Overlap:
    policies = list(policies or map(load_policy, DEFAULT_POLICIES))
    traffic = load_traffic(source, scope_columns(policies))
    return overlap_traffic(
        Judge(traffic, settings or AuditSettings(), models or Models()), policies, budget
    )


def overlap_traffic(
    judge: Judge, policies: Sequence[Policy], budget: float = DEFAULT_BUDGET
) -> Overlap:
    return Overlap(
        judge.traffic.coverage, budget, [_measure(each, judge, budget) for each in policies]
    )


def _measure(policy: Policy, judge: Judge, budget: float) -> PolicyOverlap:
    rows = replayable(judge.traffic)
    numbers = rows["row"].to_numpy()
    thresholds = sorted({*THRESHOLDS, policy.threshold})
    *runs, neighbours = simulate(
        lookups_for(policy, judge.traffic, rows, judge.models), [*thresholds, NEVER]
    )
    found = neighbours.nearest != MISS
    formed = [
        replayed_pairs(judge.traffic, numbers[mask], numbers[run.nearest[mask]])
        for run, mask in [*((run, run.served) for run in runs), (neighbours, found)]
    ]
    # The policy's own hits say which workloads have collapsed; looser matches would all look so.
    distinct = pl.concat([formed[thresholds.index(policy.threshold)], *formed]).unique(
        maintain_order=True
    )
    typical = pl.int_range(len(distinct), eager=True) < len(
        formed[thresholds.index(policy.threshold)]
    )
    verdicts = judge.judge(distinct, typical=typical).verdicts
    *swept, nearest = (
        pairs.select("hit", "origin").join(verdicts, on=["hit", "origin"], maintain_order="left")
        for pairs in formed
    )
    sweep = [
        Point(threshold, len(hits) / len(rows), rate_of(hits))
        for threshold, hits in zip(thresholds, swept, strict=True)
    ]
    similarity, fit = neighbours.similarity[found].clip(0, 1), nearest["fit"].to_numpy()
    correct, wrong = similarity[fit == CORRECT], similarity[fit == WRONG]
    unsure = similarity[(fit != CORRECT) & (fit != WRONG)]
    counts = [np.histogram(each, BIN_EDGES)[0] for each in (correct, wrong, unsure)]
    has_both = len(correct) > 0 and len(wrong) > 0
    return PolicyOverlap(
        policy,
        *(each.tolist() for each in counts),
        auc=_auc(correct, wrong) if has_both else None,
        overlap=float(np.minimum(counts[0] / len(correct), counts[1] / len(wrong)).sum())
        if has_both
        else None,
        sweep=sweep,
        proven=_nearest_within(sweep, policy.threshold, lambda rate: rate.at_most <= budget),
        plausible=_nearest_within(
            sweep, policy.threshold, lambda rate: (rate.false_positive_rate or 0) <= budget
        ),
    )


def _auc(correct: NDArray[np.float32], wrong: NDArray[np.float32]) -> float:
    from sklearn.metrics import roc_auc_score

    # Rounded, so that texts the embedder cannot tell apart tie.
    scores = np.concatenate([correct, wrong]).astype(np.float64).round(5)
    return float(roc_auc_score(np.arange(len(scores)) < len(correct), scores))


def _nearest_within(
    sweep: list[Point], current: float, is_within: Callable[[Rate], bool]
) -> Point | None:
    within = [point for point in sweep if point.rate.hits and is_within(point.rate)]
    return min(within, key=lambda point: abs(point.threshold - current), default=None)
