"""The report's tables. A cell carries the value that its column sorts by."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

import polars as pl

from cachelint.audit.breakdowns import CachedAndFresh
from cachelint.common.percentages import NOTHING, percent
from cachelint.judge.rates import Rate
from cachelint.render.view import Tone
from cachelint.render.words import dollars, minute, number
from cachelint.replay.overlap import PolicyOverlap
from cachelint.replay.replay import Replay
from cachelint.report.hits import Tally
from cachelint.report.report import Judged
from cachelint.triage.collapse import Collapse
from cachelint.triage.diversity import Diversity
from cachelint.triage.status import Precision

MOST_ROWS = 1_000
_NOT_LOGGED = "(none)"
_VERDICTS = ["hits", "wrong", "right", "unknown", "share wrong"]
_NO_HITS = Tally(0, 0, 0, 0, 0, 0, {})
_BANDS = ("similarity", "age")


class Cell(NamedTuple):
    text: str
    value: float | None = None
    """Without one, the cell sorts by its text."""
    tone: Tone = "plain"
    is_id: bool = False


@dataclass(frozen=True)
class PageTable:
    headers: list[str]
    rows: list[list[Cell]]
    text_columns: frozenset[int] = frozenset({0})
    most_rows: int | None = MOST_ROWS


def _name(text: str | None) -> Cell:
    return Cell(_NOT_LOGGED if text is None else text)


def _count(count: int | None, is_estimate: bool = False) -> Cell:
    return Cell("~" * is_estimate + number(count), -1 if count is None else count)


def _share(share: float | None) -> Cell:
    return Cell(percent(share), -1 if share is None else share)


def _time(moment: datetime | None) -> Cell:
    return Cell(minute(moment), moment.timestamp() if moment else -1)


def _wrong_share(hits: int, wrong: int, unknown: int, is_estimate: bool) -> Cell:
    if not hits:
        return Cell(NOTHING, -2)
    if unknown and not wrong:
        return Cell("unknown", -1, "warn")
    if is_estimate and not wrong:
        return Cell("none found", 0)
    text = "~" * is_estimate + percent(wrong / hits) + " or more" * bool(unknown)
    return Cell(text, wrong / hits, "bad" if wrong else "plain")


def _verdict_cells(tally: Tally) -> list[Cell]:
    is_estimate = bool(tally.estimated_wrong if tally.wrong else tally.estimated_right)
    return [
        _count(tally.hits),
        _count(tally.wrong, tally.estimated_wrong > 0),
        _count(tally.right, tally.estimated_right > 0),
        _count(tally.unknown),
        _wrong_share(tally.hits, tally.wrong, tally.unknown, is_estimate),
    ]


def breakdown_table(name: str, tallies: Mapping[str | None, Tally]) -> PageTable:
    """Bands come in their own order, which is not that of their names."""
    rows = [
        [_name(group)._replace(value=place if name in _BANDS else None), *_verdict_cells(tally)]
        for place, (group, tally) in enumerate(tallies.items())
    ]
    return PageTable([name.replace("_", " "), *_VERDICTS], rows)


def tenants_table(judged: Judged) -> PageTable:
    """Every tenant that got a wrong answer, or whose answer went to another."""
    tallies, leaked = judged.breakdowns.get("tenant", {}), judged.leaked_from
    names = [name for name, tally in tallies.items() if tally.wrong or name in leaked]
    names += sorted(leaked.keys() - tallies.keys())
    rows = []
    for name in names:
        row = [_name(name), *_verdict_cells(tallies.get(name, _NO_HITS))]
        rows.append([*row, _count(leaked.get(name or "", 0))] if leaked else row)
    headers = ["tenant", *_VERDICTS, *["its answers leaked"] * bool(leaked)]
    return PageTable(headers, rows, most_rows=None)


def leaks_table(leaks: pl.DataFrame) -> PageTable:
    rows = [
        [_name(owner), _name(tenant), _count(hits), Cell(entry, is_id=True), _name(cause)]
        for owner, tenant, cause, entry, hits in leaks.iter_rows()
    ]
    headers = ["written for tenant", "served to tenant", "hits", "entry to evict", "rule"]
    return PageTable(headers, rows, frozenset({0, 1, 3, 4}))


def periods_table(
    before: Mapping[str | None, Tally], after: Mapping[str | None, Tally]
) -> PageTable:
    def cells(tally: Tally | None) -> list[Cell]:
        hits, wrong, *_, share = _verdict_cells(tally or _NO_HITS)
        return [hits, wrong, share]

    columns = ("hits", "wrong", "share wrong")
    return PageTable(
        ["app", *(f"{name} {side}" for side in ("before", "after") for name in columns)],
        [
            [_name(app), *cells(before.get(app)), *cells(after.get(app))]
            for app in dict.fromkeys([*after, *before])
        ],
    )


def rules_table(judged: Judged) -> PageTable:
    return PageTable(
        ["rule", "hits it fits", "main cause of", "what it found"],
        [
            [
                Cell(each.rule, is_id=True),
                _count(each.hits),
                _count(judged.causes.get(each.rule, 0)),
                Cell(f"{each.summary} {each.detail}".strip()),
            ]
            for each in judged.audit.findings
        ],
        frozenset({0, 3}),
    )


def comparisons_table(comparisons: Sequence[CachedAndFresh]) -> PageTable:
    def cell(value: float | None) -> Cell:
        size = abs(value or 0)
        decimals = 0 if size >= 10 else 3 if size >= 0.1 else 6
        return Cell(number(value, decimals), value or 0)

    rows = [[Cell(each.measure), cell(each.cached), cell(each.fresh)] for each in comparisons]
    return PageTable(["measure", "cached", "fresh"], rows)


def misses_table(reasons: Mapping[str | None, int]) -> PageTable:
    rows = [[_name(reason), _count(count)] for reason, count in reasons.items()]
    return PageTable(["reason", "misses"], rows)


def templates_table(templates: pl.DataFrame) -> PageTable:
    def made_of(row: dict[str, Any]) -> str:
        if row["json"] or row["scaffold"]:
            return "JSON" if row["json"] else "shared text"
        return "system prompt" if row["constant"] else NOTHING

    rows = [
        [_name(row["app"]), _count(row["requests"]), _share(row["constant"]), Cell(made_of(row))]
        for row in templates.iter_rows(named=True)
    ]
    return PageTable(["app", "requests", "constant", "made of"], rows, frozenset({0, 3}))


def _rate_cells(rate: Rate) -> list[Cell]:
    has_estimates = rate.undecided > rate.unsure
    is_estimate = bool(rate.estimated_wrong) if rate.wrong else has_estimates
    return [
        _count(rate.hits),
        _count(rate.wrong, rate.estimated_wrong > 0),
        _count(rate.correct, rate.undecided > rate.unsure + rate.estimated_wrong),
        _count(rate.unsure),
        _wrong_share(rate.hits, rate.wrong, rate.unsure, is_estimate),
    ]


def policies_table(replay: Replay) -> PageTable:
    rows = [
        [
            _name(each.policy.name),
            *_rate_cells(each.overall.rate),
            _count(each.overall.wrong_hits_removed),
            _count(each.overall.correct_hits_lost),
            Cell(dollars(each.overall.saved_usd), each.overall.saved_usd or 0),
        ]
        for each in replay.policies
    ]
    return PageTable(["policy", *_VERDICTS, "wrong removed", "right lost", "saved"], rows)


def sweep_table(result: PolicyOverlap) -> PageTable:
    rows = [
        [Cell(f"{point.threshold:g}", point.threshold), *_rate_cells(point.rate)]
        for point in result.sweep
    ]
    return PageTable(["threshold", *_VERDICTS], rows)


def counts_table(result: Diversity) -> PageTable:
    """For a log with no bodies."""
    rows = []
    for group in result.groups:
        is_estimate = group.precision != Precision.EXACT
        distinct: Sequence[int] = (group.unique_requests, group.unique_responses)
        rows.append(
            [
                _name(group.name),
                _count(group.requests),
                _count(group.hits),
                *(_count(count, is_estimate) for count in distinct),
                Cell(group.status, group.status.rank),
            ]
        )
    figures = ["requests", "hits", "different requests", "different answers"]
    return PageTable([" / ".join(result.by), *figures, "status"], rows, frozenset({0, 5}))


def suspect_entries_table(result: Collapse) -> PageTable:
    """For a log with no bodies."""
    rows = [
        [
            Cell(each.entry, is_id=True),
            _name(each.model),
            _count(each.hits, each.precision != Precision.EXACT),
            _count(each.unique_requests, each.precision != Precision.EXACT),
            _time(each.first_seen),
            _time(each.last_seen),
        ]
        for each in result.entries
    ]
    headers = ["entry", "model", "hits", "different requests", "first (UTC)", "last (UTC)"]
    return PageTable(headers, rows, frozenset({0, 1}))
