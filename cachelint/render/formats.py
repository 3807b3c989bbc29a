"""A view as JSON, CSV or Markdown."""

import csv
import io
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any

import orjson

from cachelint.render.escape import for_json, for_markdown, for_spreadsheet, printable
from cachelint.render.view import Block, Cell, Lines, Paragraph, Table, View, as_span

SCHEMA_VERSION = 1


def as_json(document: dict[str, Any]) -> str:
    options = orjson.OPT_INDENT_2 | orjson.OPT_UTC_Z | orjson.OPT_SERIALIZE_NUMPY
    text = orjson.dumps({"schema_version": SCHEMA_VERSION, **document}, option=options).decode()
    return for_json(text) + "\n"


def as_csv(view: View) -> str:
    fields = view.fields or list(dict.fromkeys(key for record in view.records for key in record))
    output = io.StringIO()
    writer = csv.writer(output, lineterminator="\n")
    writer.writerow(map(_csv_cell, fields))
    writer.writerows([_csv_cell(record.get(name)) for name in fields] for record in view.records)
    return output.getvalue()


def _csv_cell(value: Any) -> Any:
    if isinstance(value, datetime):
        return value.astimezone(UTC).isoformat().replace("+00:00", "Z")
    if isinstance(value, list | tuple):
        value = " ".join(map(str, value))
    return for_spreadsheet(value) if isinstance(value, str) else value


def as_markdown(blocks: Iterable[Block]) -> str:
    return "\n\n".join(_markdown_block(block) for block in blocks if block is not None) + "\n"


def _markdown_block(block: Table | Paragraph | Lines) -> str:
    if isinstance(block, Paragraph):
        return for_markdown(block.label) + "".join(map(_markdown_cell, block.spans))
    if isinstance(block, Lines):
        lines = ("".join(as_span(cell).text for cell in line) for line in block.lines)
        return "\n".join(f"    {printable(line)}" for line in lines)
    rules = [":--" if index in block.text_columns else "--:" for index in range(len(block.headers))]
    headers = [for_markdown(header.replace("\n", " ").strip()) for header in block.headers]
    rows = [headers, rules, *([_markdown_cell(cell) for cell in row] for row in block.rows)]
    title = f"**{for_markdown(block.title)}**\n\n" if block.title else ""
    return title + "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _markdown_cell(cell: Cell) -> str:
    text, tone = as_span(cell)
    escaped, core = for_markdown(text), for_markdown(text.strip())
    return escaped.replace(core, f"**{core}**") if core and tone in ("bad", "strong") else escaped
