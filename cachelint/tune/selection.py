"""From each workload's candidates to one policy that the gate accepts."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from cachelint.gate.budgets import Budgets, Verdicts, unread_rows
from cachelint.gate.check import Check, Outcome, worst
from cachelint.judge.judge import Judge
from cachelint.judge.rates import clopper_pearson
from cachelint.pipeline.policy import Policy
from cachelint.replay.replay import PolicyRun, serve
from cachelint.tune.candidates import Candidate

Candidates = Mapping[str, list[Candidate]]
"""By workload."""


@dataclass(frozen=True)
class CheckedPolicy:
    """A choice for each workload, the policy that they make, and what the gate says of it."""

    choice: Mapping[str, Candidate]
    policy: Policy
    served: PolicyRun
    """On the whole log."""
    checks: list[Check]
    tried: int

    @property
    def passed(self) -> bool:
        return worst(self.checks) == Outcome.PASSED


def select(
    base: Policy, found: Candidates, judge: Judge, later: pl.DataFrame, budget: float
) -> CheckedPolicy:
    """The boldest choice that keeps the budget and passes the gate, or else the most careful."""
    choices = list(_careful_to_bold(found, budget))
    within = [at for at, choice in enumerate(choices) if _keeps_budget(choice, budget)]
    boldest = max(within, default=0)
    for tried, choice in enumerate(_with_fallbacks(choices[boldest::-1]), 1):
        policy = policy_of(base, choice)
        warm, cold = serve(policy, judge), serve(policy, judge, rows=later)
        checks = _gate_checks(warm, cold, later["row"][0], budget)
        selection = CheckedPolicy(choice, policy, warm, checks, tried)
        if selection.passed:
            break
    return selection


def _with_fallbacks(choices: list[dict[str, Candidate]]) -> Iterator[dict[str, Candidate]]:
    """One wrong entry misleads a whole class, so after each choice its careful twin is tried."""
    for choice in choices:
        yield choice
        if any(each.classifier is not each.careful_classifier for each in choice.values()):
            yield {
                workload: replace(each, classifier=each.careful_classifier)
                for workload, each in choice.items()
            }


def policy_of(base: Policy, choice: Mapping[str, Candidate]) -> Policy:
    variants = {
        workload: replace(base, **each.settings, classifier=each.classifier, workloads={})
        for workload, each in sorted(choice.items())
        if each.settings
    }
    return replace(base, workloads={**base.workloads, **variants})


def _careful_to_bold(found: Candidates, budget: float) -> Iterator[dict[str, Candidate]]:
    """Choices for all workloads, ever bolder, as a doubtful hit costs fewer correct ones."""
    off = Candidate({"cache": False})
    allowed = {
        workload: [each for each in candidates if each.is_within(budget)] or [off]
        for workload, candidates in found.items()
    }
    previous = None
    # The price of a doubtful hit, in correct ones: first prohibitive, then falling to one for one.
    prices = [1e9, *np.geomspace(3 / max(budget, 1e-6), 1, 80)]
    for price in prices:
        choice = {workload: _best(candidates, price) for workload, candidates in allowed.items()}
        if choice != previous:
            yield choice
        previous = choice


def _best(candidates: list[Candidate], price: float) -> Candidate:
    def worth(candidate: Candidate) -> tuple[float, float]:
        # Any departure from the fingerprint counts as one error unseen, so that luck buys little.
        errors = candidate.doubtful + bool(candidate.settings)
        return candidate.correct - price * errors, candidate.caution

    return max(candidates, key=worth)


def _keeps_budget(choice: Mapping[str, Candidate], budget: float) -> bool:
    doubtful = sum(each.doubtful for each in choice.values())
    hits = doubtful + sum(each.correct for each in choice.values())
    return clopper_pearson(0, doubtful, hits)[1] <= budget


def _gate_checks(warm: PolicyRun, cold: PolicyRun, start: int, budget: float) -> list[Check]:
    """On the later part. It must also pass from an empty cache, and on the whole log."""
    later = Verdicts(warm, start=start)
    from_empty = Verdicts(cold)
    whole = Verdicts(warm, unread_rows(warm))
    # An empty cache serves less. If none of that is in doubt, its small count is no objection.
    is_beyond_doubt = (
        from_empty.rate.correct == from_empty.rate.hits and not from_empty.rate.undecided
    )
    for verdicts in (later, whole) if is_beyond_doubt else (later, from_empty, whole):
        checks = verdicts.checks(Budgets(budget))
        if worst(checks) != Outcome.PASSED:
            return checks
    return later.checks(Budgets(budget))
