"""After the test: fit the policy again on all the traffic, within what the test has shown."""

from dataclasses import replace

import polars as pl

from cachelint.judge.judge import Judge
from cachelint.judge.rates import rate_of
from cachelint.pipeline.policy import Policy
from cachelint.replay.lookups import replayable
from cachelint.tune.candidates import Candidate, Search, with_workloads
from cachelint.tune.selection import CheckedPolicy, select

# With more traffic, workloads can merge or split. A test speaks for one only if it covered it.
_LEAST_SHARE_TESTED = 0.9
_LEAST_SHARE_OF_HITS = 0.9


def refit(
    tested: CheckedPolicy, base: Policy, judge: Judge, later: pl.DataFrame, budget: float
) -> CheckedPolicy | None:
    """Each workload keeps its way of caching. `None` if the result is no match for `tested`.

    `base` has the templates of all the traffic.
    """
    predecessors = _predecessors(tested.policy, base, judge, later)
    chosen = {new: tested.choice[old] for new, old in predecessors.items() if old in tested.choice}
    floors = _boldest_that_held(tested, judge, later, budget)
    found = Search(base, judge, replayable(judge.traffic)).run_like(chosen, refit=True)
    for workload, like in chosen.items():
        floor = floors.get(predecessors[workload], like.caution)
        careful_enough = [each for each in found[workload] if each.caution >= floor]
        found[workload] = [] if like.is_off else careful_enough
    refitted = select(base, found, judge, later, budget)
    keeps_up = _correct_hits(refitted) >= _LEAST_SHARE_OF_HITS * _correct_hits(tested)
    return refitted if refitted.passed and keeps_up else None


def _predecessors(old: Policy, new: Policy, judge: Judge, later: pl.DataFrame) -> dict[str, str]:
    """For each workload of `new`, the one of `old` that its requests were tested in."""
    before = with_workloads(later, judge.traffic, old)["tuned_workload"]
    commonest = pl.col("before").mode().min()
    return dict(
        with_workloads(later, judge.traffic, new)
        .with_columns(before=before)
        .group_by("tuned_workload")
        .agg(commonest, share=(pl.col("before") == commonest).mean())
        .filter(pl.col("share") >= _LEAST_SHARE_TESTED)
        .drop("share")
        .iter_rows()
    )


def _boldest_that_held(
    tested: CheckedPolicy, judge: Judge, later: pl.DataFrame, budget: float
) -> dict[str, float]:
    """By workload, the lowest threshold or confidence that kept the budget on the later part."""
    search = Search(
        replace(tested.policy, workloads={}), judge, replayable(judge.traffic), later["row"][0]
    )
    floors = {}
    for workload, candidates in search.run_like(tested.choice, refit=False).items():
        floor = tested.choice.get(workload, Candidate()).caution
        bolder = [each for each in candidates if each.caution < floor]
        for candidate in sorted(bolder, key=lambda each: -each.caution):
            if not candidate.is_within(budget):
                break
            floor = candidate.caution
        floors[workload] = floor
    return floors


def _correct_hits(selection: CheckedPolicy) -> int:
    return rate_of(selection.served.judgement.verdicts).correct
