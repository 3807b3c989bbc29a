"""One test of the gate."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import StrEnum


class Outcome(StrEnum):
    """Worst first."""

    FAILED = "failed"
    UNDECIDED = "undecided"
    PASSED = "passed"


@dataclass(frozen=True)
class Check:
    name: str
    outcome: Outcome
    detail: str
    """Figures, names and ids, and never a prompt or an answer."""
    value: float | None = None
    budget: float | None = None
    ids: list[str] = field(default_factory=list)
    """The requests or golden cases at fault."""
    is_of_one_group: bool = False
    """Of one model's or one workload's hits."""
    is_asked_for: bool = False
    """By --budget."""
    lacks_requests: bool = False
    """So many hits have a cut request that no labels could make it pass."""


def worst(checks: Iterable[Check]) -> Outcome:
    return min(
        (check.outcome for check in checks), key=list(Outcome).index, default=Outcome.UNDECIDED
    )


def passes_if(condition: object) -> Outcome:
    return Outcome.PASSED if condition else Outcome.FAILED
