"""With no labels: the policy that looks best to the judge, for labels to prove or refute."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import polars as pl

from cachelint.gate.budgets import Budgets, Verdicts, unread_rows
from cachelint.gate.check import Outcome, worst
from cachelint.gate.comparison import chance_wrong
from cachelint.gate.evidence import labels_to_settle
from cachelint.judge.judge import Judge
from cachelint.judge.rates import Rate
from cachelint.models.verifier import CORRECT_BELOW
from cachelint.pipeline.policy import Policy
from cachelint.replay.lookups import extractions_of
from cachelint.replay.replay import serve
from cachelint.replay.savings import Costs, Savings
from cachelint.replay.trial import Trial
from cachelint.tune.candidates import Candidate
from cachelint.tune.loosening import Loosening, loosest
from cachelint.tune.selection import policy_of

_THRESHOLDS = (0.7, 0.74, 0.78, 0.8, 0.82, 0.84, 0.86, 0.88, 0.9, 0.92, 0.94, 0.96, 0.98)
# A few hundred labels can prove a budget only for a rate that is well within it.
_SHARE_OF_BUDGET = 0.5
_USUAL_LABELS = 300
_HOPELESS = 0.5


@dataclass(frozen=True)
class Proposal:
    policy: Policy
    choice: Mapping[str, Candidate]
    """By workload."""
    requests: int
    estimated_rate: float
    rate: Rate
    savings: Savings
    outcome: Outcome
    """Of the gate, with whatever labels were given."""
    labels_needed: int


class _Option(NamedTuple):
    candidate: Candidate
    hits: int
    estimated_rate: float


def propose(
    tuned: Policy, blind: Judge, judge: Judge, rows: pl.DataFrame, budget: float, costs: Costs
) -> Proposal | None:
    """`tuned`, made bolder in the workloads that it leaves to the fingerprint.

    `blind` chooses and has no verdicts on pairs, so that a sample of the choice can prove it.
    """
    open_rows = rows.filter(~pl.col("tuned_workload").is_in(list(tuned.workloads)))
    if open_rows.is_empty():
        return None
    chosen = _best(_options(tuned, blind, open_rows), budget)
    if not chosen:
        return None
    choice = {workload: option.candidate for workload, option in chosen.items()}
    policy = policy_of(tuned, choice)
    served = serve(policy, judge, rows)
    verdicts = Verdicts(served, unread_rows(served))
    estimated_wrong = sum(each.estimated_rate * each.hits for each in chosen.values())
    estimate = estimated_wrong / verdicts.rate.hits
    # The sample that proves a good candidate. If this one needs more, the gate will say so.
    hoped_for = replace(verdicts.rate, false_positive_rate=min(estimate, budget / 5))
    needed = max(labels_to_settle(hoped_for, budget) or 0, _USUAL_LABELS)
    if verdicts.rate.sampled >= needed:
        needed = 2 * verdicts.rate.sampled
    return Proposal(
        policy=policy,
        choice=choice,
        requests=len(rows),
        estimated_rate=estimate,
        rate=verdicts.rate,
        savings=costs.savings(rows["row"], verdicts.hits),
        outcome=worst(verdicts.checks(Budgets(budget))),
        labels_needed=min(needed, verdicts.rate.undecided + verdicts.rate.sampled),
    )


def _options(tuned: Policy, judge: Judge, rows: pl.DataFrame) -> dict[str, list[_Option]]:
    """For each workload, what leaks nothing and serves more than the fingerprint does."""
    workloads = rows.select("tuned_workload", hit="row")
    repeats = Trial(tuned, judge, rows).run().pairs.join(workloads, on="hit")
    repeats_in = dict(repeats["tuned_workload"].value_counts().iter_rows())
    # All the runs are judged at once, loosest first, so that they share the model's budget.
    tried = sorted(_runs(tuned, judge, rows), key=lambda each: each[0].caution)
    judged = judge.judge_all([pairs for _, pairs in tried], -1)
    options = defaultdict(list)
    for (candidate, _), verdicts in zip(tried, judged, strict=True):
        groups = verdicts.join(workloads, on="hit").partition_by("tuned_workload", as_dict=True)
        for (workload,), hits in groups.items():
            if len(hits) > repeats_in.get(workload, 0) and not hits["exposes"].any():
                options[workload].append(_Option(candidate, len(hits), _estimated_rate(hits)))
    return {workload: _above_the_floor(found) for workload, found in options.items()}


def _above_the_floor(options: list[_Option]) -> list[_Option]:
    """The judge gives a few percent even to the closest paraphrases. What counts is the rise.

    A floor is never taken to be higher than the score at which a pair is called correct.
    """
    floor = min(CORRECT_BELOW, *(each.estimated_rate for each in options))
    return [each._replace(estimated_rate=each.estimated_rate - floor) for each in options]


def _runs(
    tuned: Policy, judge: Judge, rows: pl.DataFrame
) -> Iterator[tuple[Candidate, pl.DataFrame]]:
    """Each threshold with the whole context in the key, without the slots, and without both."""
    groups: defaultdict[Loosening, list[pl.DataFrame]] = defaultdict(list)
    for group in rows.partition_by("tuned_workload"):
        limit = loosest(extractions_of(group, judge.traffic, tuned).values())
        for loosening in dict.fromkeys([Loosening(), Loosening(limit.slots), limit]):
            groups[loosening].append(group)
    for loosening, parts in groups.items():
        fixed = {"check": "none", **loosening.settings}
        trial = Trial(replace(tuned, **fixed), judge, pl.concat(parts).sort("row"))
        for threshold, run in zip(_THRESHOLDS, trial.sweep(_THRESHOLDS), strict=True):
            yield Candidate(fixed | {"threshold": threshold}), run.pairs


def _best(options: Mapping[str, list[_Option]], budget: float) -> dict[str, _Option]:
    """The most hits well within the budget or, if no workload has that, the least doubtful."""
    best = {}
    for workload, found in options.items():
        if safe := [each for each in found if each.estimated_rate <= _SHARE_OF_BUDGET * budget]:
            best[workload] = max(safe, key=lambda each: (each.hits, each.candidate.caution))
    if best or not options:
        return best
    every = [(workload, each) for workload in sorted(options) for each in options[workload]]
    workload, safest = min(every, key=lambda pair: pair[1].estimated_rate)
    return {workload: safest} if safest.estimated_rate < _HOPELESS else {}


def _estimated_rate(verdicts: pl.DataFrame) -> float:
    """The hits that were read stand for those past the model's budget. Others count as wrong."""
    weight = pl.col("stands_for")
    rate = (chance_wrong().fill_null(1) * weight).sum() / weight.sum()
    return float(verdicts.select(rate.fill_nan(1)).item())
