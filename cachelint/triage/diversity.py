"""`cachelint diversity`: the counts and the status of each model, or of any other group."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from datetime import datetime
from typing import Any

from cachelint.judge.rates import clopper_pearson
from cachelint.log.coverage import Coverage
from cachelint.log.grouping import AFTER, PERIOD, Grouping
from cachelint.log.source import LogSource
from cachelint.log.window import Window
from cachelint.triage.status import COLLAPSED_MIN_HITS, Precision, Status
from cachelint.triage.survey import survey

MAX_GROUPS = 1_000
# Trouble that goes on evenly leaves a quiet spell this many times its usual gap once in twenty.
_GAPS_THAT_SHOW_A_START = 3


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
    """Whose request or scope is not one that is known to have produced their answer."""
    unchecked_hits: int
    """Whose origin is unknown, or where either request is missing or cut."""
    unflagged_requests: int
    unrelated_share: float | None
    first_differing: datetime | None
    last_differing: datetime | None
    wrong_share: float | None
    """Of the differing hits, the share that a rule shows to be wrong. `None` if none was judged."""
    wrong_share_interval: tuple[float, float] | None
    wrong_hits: int
    """Among `judged_differing`."""
    judged_differing: int
    judged_hits: int
    evidence: str | None
    """The rule that shows most of the wrong hits to be so."""
    first_wrong: datetime | None
    last_wrong: datetime | None
    may_have_begun_earlier: bool
    """Than `first_wrong` or, with no wrong hit, `first_differing`."""
    uncleared_repeats: int
    """Hits that repeat their origin, and that a rule still calls wrong or unsure."""
    most_requests_on_an_entry: int
    precision: Precision
    drawn_hits: int
    """That were compared with their origin. Past the ceiling, fewer than `hits`."""

    @property
    def name(self) -> str:
        return " / ".join(value or "(none)" for value in self.group.values())

    @property
    def may_hide_a_collapse(self) -> bool:
        """It has the counts of one, and none of its hits could be judged."""
        on_one_entry = min(self.most_requests_on_an_entry - 1, self.unchecked_hits)
        suspects = max(self.differing_hits, on_one_entry)
        return suspects >= COLLAPSED_MIN_HITS and not self.judged_differing

    @property
    def is_unjudged(self) -> bool:
        """A collapse of this group would not be seen."""
        is_blind = COLLAPSED_MIN_HITS <= self.hits == self.unchecked_hits
        return self.may_hide_a_collapse or (is_blind and not self.judged_differing)


@dataclass(frozen=True)
class Diversity:
    coverage: Coverage
    by: tuple[str, ...]
    groups: list[Group]
    """Worst first."""
    groups_left_out: int
    has_bodies: bool
    split_at: datetime | None = None
    """With one, each group is there twice, and its last value is its `period`."""

    @property
    def status(self) -> Status:
        """The worst: after a split, of what came after it. What could not be read is not `ok`."""
        statuses = [group.status for group in self.current or self.groups]
        if self.is_incomplete or not self.current:
            statuses.append(Status.WATCH)
        return min(statuses, key=lambda status: status.rank)

    @property
    def is_incomplete(self) -> bool:
        return bool(self.coverage.unreadable.rows or self.coverage.left_out.files)

    @property
    def current(self) -> list[Group]:
        if self.split_at is None:
            return self.groups
        return [group for group in self.groups if group.group[PERIOD] == AFTER and group.hits]

    def worst(self, count: int) -> "Diversity":
        """The two periods of a group count as one."""
        subjects = list(dict.fromkeys(map(self.subject, self.groups)))
        kept = set(subjects[:count])
        groups = [group for group in self.groups if self.subject(group) in kept]
        left_out = self.groups_left_out + len(subjects[count:])
        return replace(self, groups=groups, groups_left_out=left_out)

    def subject(self, group: Group) -> tuple[str | None, ...]:
        """A group's values, without its period."""
        values = tuple(group.group.values())
        return values[:-1] if self.split_at else values


def diversity(
    source: LogSource,
    by: Sequence[str] = ("model",),
    limit: int = MAX_GROUPS,
    split_at: datetime | None = None,
) -> Diversity:
    grouping = Grouping(tuple(dict.fromkeys(by)), split_at)
    found = survey(source, grouping)
    window = found.coverage.window
    groups = [_group(grouping, window, row) for row in found.groups.iter_rows(named=True)]
    groups.sort(key=_worst_first)
    if split_at:
        # What is still wrong comes before what was.
        groups.sort(key=lambda each: each.group[PERIOD] != AFTER or each.status == Status.OK)
    result = Diversity(found.coverage, grouping.names, groups, 0, found.has_bodies, split_at)
    return result.worst(limit)


def _worst_first(group: Group) -> tuple[Any, ...]:
    figures = (group.wrong_share or 0, group.differing_hits, group.hits)
    return group.status.rank, *(-round(figure, 6) for figure in figures), group.name


def _group(grouping: Grouping, window: Window, row: dict[str, Any]) -> Group:
    interval = None
    if row["wrong_share"] is not None:
        wrong = round(row["wrong_share"] * row["judged_differing"], 6)
        interval = clopper_pearson(wrong, wrong, row["judged_differing"])
    answers, group = row["unique_responses"], grouping.values(row["group"])
    if grouping.split_at and group[PERIOD] == AFTER:
        window = replace(window, since=grouping.split_at)
    derived = {
        "group": group,
        "hit_rate": row["hits"] / row["requests"],
        "diversity_ratio": answers / row["hits"] if answers else None,
        "collapse_ratio": row["unique_requests"] / row["entries"] if row["entries"] else None,
        "status": Status(row["status"]),
        "precision": Precision(row["precision"]),
        "unflagged_requests": row["unflagged"],
        "wrong_share_interval": interval,
        "may_have_begun_earlier": _may_have_begun_earlier(window, row),
    }
    values = row | derived
    return Group(**{field.name: values[field.name] for field in fields(Group)})


def _may_have_begun_earlier(window: Window, row: dict[str, Any]) -> bool:
    kind, count = "wrong", row["troubled_hits"]
    if not count:
        kind, count = "differing", row["differing_hits"]
    first, last, written = row[f"first_{kind}"], row[f"last_{kind}"], row[f"first_{kind}_written"]
    if first is None:
        return False
    is_sample = row["judged_differing"] < row["differing_hits"]
    if written is None or (is_sample and row["first_differing"] < first):
        return True
    if window.since is None:
        return False
    usual_gap = (last - first) / max(count - 1, 1)
    return bool(
        written < window.since or first - window.since <= _GAPS_THAT_SHOW_A_START * usual_gap
    )
