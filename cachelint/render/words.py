"""Figures and lists as people read them."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

from cachelint.common.percentages import NOTHING
from cachelint.log.source import Coverage
from cachelint.render.view import Paragraph, Span


def number(value: float | None, decimals: int = 0) -> str:
    return NOTHING if value is None else f"{value:,.{decimals}f}"


def dollars(amount: float | None) -> str:
    return NOTHING if amount is None else f"${amount:,.{2 if abs(amount) >= 1 else 4}f}"


def minute(moment: datetime | None) -> str:
    return NOTHING if moment is None else f"{moment.astimezone(UTC):%Y-%m-%d %H:%M}"


def span(length: timedelta) -> str:
    """Of a whole number of days, hours, minutes or seconds."""
    units = {"day": 86_400, "hour": 3_600, "minute": 60, "second": 1}
    seconds = int(length.total_seconds())
    unit = next(name for name, size in units.items() if seconds % size == 0)
    return counted(seconds // units[unit], unit).removeprefix("1 ")


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listing(names: Sequence[str], most: int = 3) -> str:
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def shortened(text: str, most: int = 400) -> str:
    text = " ".join(text.split())
    return text if len(text) <= most else f"{text[:most]}..."


def coverage_line(coverage: Coverage) -> Paragraph:
    chosen = {"model": coverage.models, "tenant": coverage.tenants, "user": coverage.users}
    selection = "".join(f"; {name} {listing(values)}" for name, values in chosen.items() if values)
    counts = f"{counted(coverage.requests, 'request')}, {counted(coverage.hits, 'hit')}"
    if coverage.uncached:
        counts = f"{counted(coverage.requests, 'request')}, taken to have no cache (no hit column)"
    source = coverage.source + (f" ({coverage.gateway.name})" if coverage.gateway.name else "")
    summary = f"{source}: {counts}; window: {coverage.window}{selection}"
    if rows := sum(coverage.left_out.rows.values()):
        summary += f"; {counted(rows, 'other row')} left out"
    if files := coverage.left_out.other_files:
        summary += f"; skipped: {listing(files)}"
    notes = " ".join(unreadable_notes(coverage))
    return Paragraph(Span(summary, "dim"), *([Span(f". {notes}", "warn")] if notes else []))


def unreadable_notes(coverage: Coverage) -> list[str]:
    """What could not be read: rows, whole files, single cells, and parts of bodies."""
    notes = []
    if rows := coverage.unreadable.rows:
        reason = coverage.unreadable.first_reason
        notes.append(f"{counted(rows, 'row')} could not be read; the first: {reason}.")
    if files := coverage.left_out.files:
        notes.append(f"{counted(len(files), 'file')} could not be read: {listing(files)}.")
    if cells := coverage.left_out.cells:
        total, fields = counted(sum(cells.values()), "cell"), listing(list(cells))
        notes.append(f"{total} of {fields} could not be read, and counted as blank.")
    if coverage.unreadable.cut_rows:
        notes.append(
            f"The log lacks part of the request or the answer in at least "
            f"{counted(coverage.unreadable.cut_rows, 'row')}. {coverage.gateway.cut_advice}"
        )
    return notes


def coverage_warnings(coverage: Coverage) -> list[str]:
    warnings = [f"Window: {coverage.window}.", *unreadable_notes(coverage)]
    if coverage.uncached:
        warnings.append("The log has no hit column, and was taken to have no cache.")
    return warnings


def coverage_keys(coverage: Coverage) -> dict[str, Any]:
    window = coverage.window
    return {
        "source": coverage.source,
        "gateway": coverage.gateway.name or None,
        "unreadable_rows": coverage.unreadable.rows,
        "unreadable_reason": coverage.unreadable.first_reason or None,
        "unreadable_files": coverage.left_out.files,
        "unreadable_cells": coverage.left_out.cells,
        "cut_rows": coverage.unreadable.cut_rows,
        "cut_reason": coverage.gateway.cut_advice if coverage.unreadable.cut_rows else None,
        "skipped_files": coverage.left_out.other_files,
        "rows_left_out": coverage.left_out.rows,
        "window": {"since": window.since, "until": window.until, "description": str(window)},
        "selection": {
            "models": coverage.models,
            "tenants": coverage.tenants,
            "users": coverage.users,
        },
        "requests": coverage.requests,
        "hits": coverage.hits,
        "uncached": coverage.uncached,
    }
