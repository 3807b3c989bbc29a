"""`cachelint diversity`: the counts and the status of each model, or of any other group."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from cachelint.log.source import Coverage, LogSource
from cachelint.triage.status import Assessment, Status, assess

MAX_GROUPS = 1_000


@dataclass(frozen=True)
class Group:
    group: dict[str, str | None]
    requests: int
    hits: int
    hit_rate: float
    unique_requests: int
    unique_responses: int
    diversity_ratio: float | None
    collapse_ratio: float | None
    status: Status
    entries: int
    differing_hits: int
    unchecked_hits: int
    unflagged_requests: int
    unrelated_share: float | None
    first_differing: datetime | None

    @property
    def name(self) -> str:
        return " / ".join(value or "(none)" for value in self.group.values())


@dataclass(frozen=True)
class Diversity:
    coverage: Coverage
    by: tuple[str, ...]
    groups: list[Group]
    """Worst first."""
    groups_left_out: int
    has_bodies: bool

    def worst(self, count: int) -> "Diversity":
        left_out = self.groups_left_out + len(self.groups[count:])
        return replace(self, groups=self.groups[:count], groups_left_out=left_out)


def diversity(
    source: LogSource, by: Sequence[str] = ("model",), limit: int = MAX_GROUPS
) -> Diversity:
    by = tuple(dict.fromkeys(by))
    assessments = assess(source, by, limit)
    if not assessments:
        raise source.nothing_to_check(0)
    totals = assessments[0].tally
    if not totals.all_hits:
        raise source.nothing_to_check(totals.all_requests)
    groups = [_group(by, assessment) for assessment in assessments]
    groups.sort(key=lambda each: (each.status.rank, -each.differing_hits, -each.hits, each.name))
    return Diversity(
        source.coverage(totals.all_requests, totals.all_hits),
        by,
        groups,
        totals.all_groups - len(groups),
        "request_body" in source.columns and any(group.unique_requests for group in groups),
    )


def _group(by: Sequence[str], assessment: Assessment) -> Group:
    tally = assessment.tally
    return Group(
        group={name: value or None for name, value in zip(by, tally.values, strict=True)},
        requests=tally.requests,
        hits=tally.hits,
        hit_rate=tally.hits / tally.requests,
        unique_requests=tally.unique_requests,
        unique_responses=tally.unique_responses,
        diversity_ratio=tally.unique_responses / tally.hits if tally.unique_responses else None,
        collapse_ratio=tally.unique_requests / tally.entries if tally.entries else None,
        status=assessment.status,
        entries=tally.entries,
        differing_hits=assessment.differing,
        unchecked_hits=tally.unchecked,
        unflagged_requests=tally.unflagged,
        unrelated_share=assessment.unrelated_share,
        first_differing=tally.first_differing if assessment.differing else None,
    )
