"""The views of `inspect` and `pull`."""

from dataclasses import asdict
from pathlib import Path

from cachelint.common.percentages import percent
from cachelint.judge.rule import all_rules
from cachelint.log.inspect import Inspection
from cachelint.log.source import Coverage
from cachelint.log.window import show_time
from cachelint.render.view import Block, Cell, Paragraph, Span, Table, View
from cachelint.render.words import counted, coverage_keys, coverage_line, coverage_warnings

_USES = {
    "request_body": "every command beyond triage",
    "response_body": "every command beyond triage",
    "request_id": "labels",
    "timestamp": "--since",
    "origin_id": "exact origins",
    "miss_reason": "misses by reason",
    "content_class": "past-max-age, strict-on-similarity",
    "conversation_id": "served-after-erasure",
    "cost_usd": "money saved",
    "latency_ms": "cached against fresh latency",
    "feedback": "cached against fresh feedback",
    "handoff": "cached against fresh hand-offs",
}


def inspect_view(result: Inspection) -> View:
    coverage = result.coverage
    records = [
        asdict(use) | {"would_switch_on": [] if use.filled else _switched_on_by(use.field)}
        for use in result.fields
    ]
    read: list[list[Cell]] = [
        [use.field, use.read_from, percent(use.filled / coverage.requests)]
        for use in result.fields
        if use.read_from
    ]
    missing: list[list[Cell]] = [
        [use.field, ", ".join(on)]
        for use in result.fields
        if not use.filled and (on := _switched_on_by(use.field))
    ]
    notes = []
    if any(use.field.endswith("_body") and not use.filled for use in result.fields):
        notes.append(f"Bodies are missing. {coverage.gateway.bodies_advice}")
    elif result.hits_without_request:
        notes.append(f"{counted(result.hits_without_request, 'hit')} logged with no request body.")
    if not any(use.field == "cache_hit" and use.read_from for use in result.fields):
        advice = coverage.gateway.hits_advice or "If it had a cache, give --map cache_hit=COLUMN."
        notes.append(f"The log has no hit column. {advice}")
    elif not coverage.hits:
        notes.append(f"No row is marked as a hit. {coverage.gateway.hits_advice}".strip())
    if result.truncated:
        cut = counted(result.truncated, "request")
        notes.append(f"{cut} truncated or partly redacted. {coverage.gateway.cut_advice}")
    blocks: list[Block] = [
        coverage_line(coverage),
        Paragraph("Read as: ", Span(coverage.gateway.name or "the standard columns", "strong")),
        Paragraph(f"From {show_time(result.first)} to {show_time(result.last)}"),
        None,
        Table(["field", "read from", "filled"], read, text_columns=frozenset({0, 1})),
        None,
        Table(["missing", "would switch on"], missing, text_columns=frozenset({0, 1})),
        *_left_out_blocks(coverage),
        *(Paragraph(Span(note, "warn")) for note in notes),
    ]
    document = coverage_keys(coverage) | {
        "first_seen": result.first,
        "last_seen": result.last,
        "fields": records,
        "truncated_requests": result.truncated,
        "notes": notes,
    }
    return View(blocks, document, records, warnings=[*coverage_warnings(coverage), *notes])


def _left_out_blocks(coverage: Coverage) -> list[Block]:
    left_out = coverage.left_out
    rows: list[list[Cell]] = [
        [counted(count, "row"), reason] for reason, count in left_out.rows.items()
    ]
    if coverage.unreadable.rows:
        rows.append([counted(coverage.unreadable.rows, "row"), Span("unreadable", "warn")])
    for field, count in left_out.cells.items():
        rows.append([f"{counted(count, 'cell')} of {field}", Span("unreadable", "warn")])
    rows += [[file, Span("not read, and may hold requests", "warn")] for file in left_out.files]
    rows += [[file, "no log"] for file in left_out.other_files]
    if not rows:
        return []
    return [None, Table(["left out", "why"], rows, text_columns=frozenset({0, 1}))]


def _switched_on_by(field: str) -> list[str]:
    rules = [rule.id for rule in all_rules() if field in rule.needs]
    return [*filter(None, _USES.get(field, "").split(", ")), *rules]


def pull_view(coverage: Coverage, earlier: int, output: Path) -> View:
    sentence = f"Wrote {counted(coverage.requests, 'request')} to {output}"
    if earlier:
        sentence += f", and {counted(earlier, 'other miss', 'other misses')} as possible origins"
    record = {"output": str(output), "requests": coverage.requests, "possible_origins": earlier}
    blocks: list[Block] = [coverage_line(coverage), Paragraph(f"{sentence}. It holds users' text.")]
    return View(
        blocks, coverage_keys(coverage) | record, [record], warnings=coverage_warnings(coverage)
    )
