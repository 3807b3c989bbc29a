"""The view of `collapse`."""

from dataclasses import asdict, fields

from cachelint.common.percentages import NOTHING
from cachelint.render.view import Block, Lines, NextCommand, Paragraph, Span, Table, View
from cachelint.render.views.diversity import TONES, marked
from cachelint.render.views.diversity_words import drawn_note, unchecked_note
from cachelint.render.words import (
    counted,
    coverage_keys,
    coverage_line,
    coverage_warnings,
    minute,
    number,
)
from cachelint.triage.collapse import Collapse, Entry
from cachelint.triage.status import Precision, Status

ENTRIES_SHOWN = 20


def collapse_view(result: Collapse, next_command: NextCommand, rows: int = ENTRIES_SHOWN) -> View:
    notes = _notes(result)
    blocks: list[Block] = [coverage_line(result.coverage), None]
    if result.entries:
        blocks += [collapse_table(result, rows), None]
    blocks += [Paragraph(Span(note, "warn")) for note in notes]
    blocks.append(Paragraph(_sentence(result, rows)))
    if result.entries:
        blocks.append(Lines([[Span(f"  {next_command('collapse')} --format csv", "strong")]]))

    entries = [asdict(entry) for entry in result.entries]
    document = coverage_keys(result.coverage) | {
        "entries": entries,
        "entries_left_out": result.entries_left_out,
        "unchecked_hits": result.unchecked_hits,
        "drawn_hits": result.drawn_hits,
        "notes": notes,
    }
    warnings = [*coverage_warnings(result.coverage), *notes]
    if left_out := result.entries_left_out:
        warnings.append(f"{counted(left_out, 'entry', 'entries')} left out. Raise --limit.")
    return View(blocks, document, entries, [each.name for each in fields(Entry)], warnings)


def _notes(result: Collapse) -> list[str]:
    notes = [unchecked_note(result.unchecked_hits)] if result.unchecked_hits else []
    if result.drawn_hits < result.coverage.hits:
        notes.append(drawn_note(result.drawn_hits, result.coverage.hits))
    if any(entry.precision != Precision.EXACT for entry in result.entries):
        notes.append("Bodies were compared by hash. <= marks an upper bound, and ~ an estimate.")
    return notes


def _sentence(result: Collapse, rows: int) -> str:
    if not result.entries:
        return "No entry is known to serve a request other than its own."
    total = len(result.entries) + result.entries_left_out
    found = f"{counted(total, 'entry', 'entries')} served requests other than their own"
    if total > rows:
        found += f" (the worst {rows} are shown)"
    advice = []
    if collapsed := sum(entry.status == Status.COLLAPSED for entry in result.entries):
        advice.append(f"Evict the {collapsed:,} that collapsed first.")
    watched = [entry for entry in result.entries if entry.status == Status.WATCH]
    if wrong := sum(entry.wrong_hits > 0 for entry in watched):
        advice.append(f"{wrong:,} on `watch` served a hit that is shown to be wrong.")
    if unjudged := sum(not entry.judged_differing for entry in watched):
        advice.append(f"{unjudged:,} on `watch` had no hit judged, and may have collapsed too.")
    if len(watched) > wrong + unjudged:
        advice.append(f"{len(watched) - wrong - unjudged:,} may have served honest paraphrases.")
    return f"{found}. {' '.join(advice)} For the list, whose column `evict` says which, run"


def collapse_table(result: Collapse, rows: int) -> Table:
    entries = result.entries[:rows]
    is_drawn = result.drawn_hits < result.coverage.hits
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
                f"{'~' * is_drawn}{entry.hits:,}",
                marked(entry.unique_requests, entry.precision),
                minute(entry.first_seen)[start:] or NOTHING,
                minute(entry.last_seen)[start:] or NOTHING,
                f"{number(entry.tenants)}/{number(entry.users)}",
                Span(entry.status, TONES[entry.status]),
            ]
            for entry in entries
        ],
        title,
        text_columns=frozenset({0, 1, 7}),
    )
