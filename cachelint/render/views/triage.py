"""The views of `diversity` and `collapse`."""

from dataclasses import asdict, fields

from cachelint.common.percentages import NOTHING, percent
from cachelint.log.window import show_time
from cachelint.render.view import Block, Lines, NextCommand, Paragraph, Span, Table, Tone, View
from cachelint.render.words import (
    counted,
    coverage_keys,
    coverage_line,
    coverage_warnings,
    listing,
    minute,
    number,
)
from cachelint.triage.collapse import Collapse, Entry
from cachelint.triage.diversity import Diversity, Group
from cachelint.triage.status import Status

GROUPS_SHOWN = 40
ENTRIES_SHOWN = 20
_TONES: dict[Status, Tone] = {Status.COLLAPSED: "bad", Status.WATCH: "warn", Status.OK: "good"}


def diversity_view(result: Diversity, next_command: NextCommand, rows: int = GROUPS_SHOWN) -> View:
    notes = _diversity_notes(result)
    hidden = len(result.groups[rows:]) + result.groups_left_out
    sentence, command = diversity_sentence(result)
    blocks: list[Block] = [
        coverage_line(result.coverage),
        None,
        diversity_table(result, rows),
        None,
    ]
    if hidden:
        more = f"Not shown: {counted(hidden, 'more group')}. Raise --limit to see them."
        blocks.append(Paragraph(Span(more, "dim")))
    blocks += [Paragraph(Span(note, "warn")) for note in notes]
    blocks += [Paragraph(sentence), Lines([[Span(f"  {next_command(command)}", "strong")]])]

    groups = [group.group | asdict(group) for group in result.groups]
    document = coverage_keys(result.coverage) | {
        "by": result.by,
        "status": result.groups[0].status,
        "summary": f"{sentence} {next_command(command)}",
        "groups": groups,
        "groups_left_out": result.groups_left_out,
        "notes": notes,
    }
    if result.groups_left_out:
        notes = [*notes, f"{counted(result.groups_left_out, 'group')} left out. Raise --limit."]
    header = [name for name in groups[0] if name != "group"]
    return View(blocks, document, groups, header, [*coverage_warnings(result.coverage), *notes])


def diversity_table(result: Diversity, rows: int) -> Table:
    figures = ["req.", "hits", "hit\nrate", "unique\nreq.", "unique\nresp."]
    headers = [" / ".join(result.by), *figures, "diversity\nratio", "collapse\nratio", "status"]
    return Table(
        headers,
        [
            [
                group.name,
                number(group.requests),
                number(group.hits),
                percent(group.hit_rate),
                number(group.unique_requests),
                number(group.unique_responses),
                number(group.diversity_ratio, 3),
                number(group.collapse_ratio, 1),
                Span(group.status, _TONES[group.status]),
            ]
            for group in result.groups[:rows]
        ],
        text_columns=frozenset({0, len(headers) - 1}),
    )


def diversity_sentence(result: Diversity) -> tuple[str, str]:
    """What is wrong and since when, and the command to run next."""
    worst = [group for group in result.groups if group.status == result.groups[0].status]
    differing = [group for group in worst if group.differing_hits]
    if worst[0].status == Status.COLLAPSED:
        return (
            f"The cache has collapsed for {_names(result, worst)}: {_differing(worst)}, "
            "many of them unrelated; list the entries to evict with",
            "collapse",
        )
    if differing:
        return (
            f"No collapse found, but this is no all-clear: for {_names(result, differing)}, "
            f"{_differing(differing)}; find out how many were wrong with",
            "audit",
        )
    if worst[0].status == Status.WATCH:
        return (
            f"No collapse found, but some hits of {_names(result, worst)} could not be checked; "
            "look further back with --lookback, or compare them with each other with",
            "audit",
        )
    if result.coverage.unreadable.rows:
        return (
            "The hits that could be read are fine, but some rows could not; see why with",
            "inspect",
        )
    return (
        f"Each of the {counted(result.coverage.hits, 'hit')} repeats a request that produced its "
        "answer; to check for stale, private and broken answers too, run",
        "audit",
    )


def _names(result: Diversity, groups: list[Group]) -> str:
    names = listing([group.name for group in groups])
    return names if result.by == ("model",) else f"{' / '.join(result.by)} {names}"


def _differing(groups: list[Group]) -> str:
    hits = counted(sum(group.differing_hits for group in groups), "hit")
    first = min((group.first_differing for group in groups if group.first_differing), default=None)
    since = f"since {show_time(first)}, " if first else ""
    return f"{since}{hits} got an answer written for another request or scope"


def _diversity_notes(result: Diversity) -> list[str]:
    notes = []
    if unchecked := sum(group.unchecked_hits for group in result.groups):
        notes.append(_unchecked_note(unchecked))
    if unflagged := sum(group.unflagged_requests for group in result.groups):
        notes.append(f"{counted(unflagged, 'request')} with no hit flag counted as misses.")
    if not result.has_bodies:
        advice = result.coverage.gateway.bodies_advice
        notes.append(f"The log has no request bodies, so `watch` may hide a collapse. {advice}")
    return notes


def _unchecked_note(hits: int) -> str:
    return (
        f"Unchecked: {counted(hits, 'hit')} whose origin is unknown or whose body is "
        "missing or cut."
    )


def collapse_view(result: Collapse, next_command: NextCommand, rows: int = ENTRIES_SHOWN) -> View:
    notes = [_unchecked_note(result.unchecked_hits)] if result.unchecked_hits else []
    total = len(result.entries) + result.entries_left_out
    blocks: list[Block] = [coverage_line(result.coverage), None]
    if result.entries:
        blocks += [collapse_table(result, rows), None]
    blocks += [Paragraph(Span(note, "warn")) for note in notes]
    if result.entries:
        collapsed = sum(entry.status == Status.COLLAPSED for entry in result.entries)
        shown = f" (the worst {rows} are shown)" if total > rows else ""
        blocks += [
            Paragraph(
                f"{counted(total, 'entry', 'entries')} served requests other than "
                f"their own{shown}. "
                f"Evict the {collapsed:,} that collapsed first; `watch` may be honest paraphrases. "
                "For the eviction list, run"
                if collapsed
                else f"{counted(total, 'entry', 'entries')} served requests other than their own"
                f"{shown}, which may be honest paraphrases. For the whole list, run"
            ),
            Lines([[Span(f"  {next_command('collapse')} --format csv", "strong")]]),
        ]
    else:
        blocks.append(Paragraph("No entry is known to serve a request other than its own."))

    entries = [asdict(entry) for entry in result.entries]
    document = coverage_keys(result.coverage) | {
        "entries": entries,
        "entries_left_out": result.entries_left_out,
        "unchecked_hits": result.unchecked_hits,
    }
    if result.entries_left_out:
        notes.append(
            f"{counted(result.entries_left_out, 'entry', 'entries')} left out. Raise --limit."
        )
    header = [each.name for each in fields(Entry)]
    return View(blocks, document, entries, header, [*coverage_warnings(result.coverage), *notes])


def collapse_table(result: Collapse, rows: int) -> Table:
    entries = result.entries[:rows]
    days = {minute(time)[:10] for entry in entries for time in (entry.first_seen, entry.last_seen)}
    one_day = len(days) == 1 and days != {NOTHING}
    start = len("2026-07-06 " if one_day else "2026-")
    title = f"Times are UTC, on {days.pop()}" if one_day else "Times are UTC"
    return Table(
        [
            "origin",
            "model",
            "hits",
            "unique\nreq.",
            "first\nseen",
            "last\nseen",
            "tenants/\nusers",
            "status",
        ],
        [
            [
                entry.origin_id or f"unknown, see {entry.first_hit_id}",
                entry.model,
                number(entry.hits),
                number(entry.unique_requests),
                minute(entry.first_seen)[start:] or NOTHING,
                minute(entry.last_seen)[start:] or NOTHING,
                f"{number(entry.tenants)}/{number(entry.users)}",
                Span(entry.status, _TONES[entry.status]),
            ]
            for entry in entries
        ],
        title,
        text_columns=frozenset({0, 1, 7}),
    )
