"""A view on a terminal."""

import os
from collections.abc import Iterable

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from cachelint.render.escape import printable
from cachelint.render.view import Block, Cell, Lines, Paragraph, Table, Tone, as_span

_STYLES: dict[Tone, str] = {
    "plain": "",
    "bad": "bold red",
    "warn": "yellow",
    "good": "green",
    "dim": "dim",
    "strong": "bold",
    "removed": "red",
    "added": "green",
}
_WIDTH_OF_A_PIPE = 100


def for_terminal(blocks: Iterable[Block], to_error: bool = False) -> str:
    """At the width and in the colours that the stream can show."""
    console = Console(markup=False, emoji=False, highlight=False, stderr=to_error)
    if not console.is_terminal and "COLUMNS" not in os.environ:
        console.width = _WIDTH_OF_A_PIPE
    console.begin_capture()
    for block in blocks:
        match block:
            case None:
                console.print()
            case Table():
                _print_table(console, block)
            case Paragraph():
                _print_paragraph(console, block)
            case Lines():
                for line in block.lines:
                    console.print(_text(line), soft_wrap=True)
    return console.end_capture()


def _print_paragraph(console: Console, paragraph: Paragraph) -> None:
    margin = paragraph.label.rjust(paragraph.indent)
    for line in _text(paragraph.spans).wrap(console, console.width - paragraph.indent):
        line.rstrip()
        console.print(Text(margin) + line, soft_wrap=True)
        margin = " " * paragraph.indent


def _print_table(console: Console, table: Table) -> None:
    if table.title:
        console.print(Text(printable(table.title), "bold"))
    drawn = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    for index, header in enumerate(table.headers):
        is_text = index in table.text_columns
        drawn.add_column(
            Text("\n".join(map(printable, header.split("\n")))),
            justify="left" if is_text else "right",
            overflow="fold",
        )
    for row in table.rows:
        drawn.add_row(*(_text([cell]) for cell in row))
    # Names may fold on a narrow terminal. A figure never does: the table overflows first.
    room = console.options.update_width(10_000)
    if console.measure(drawn, options=room).maximum > console.width:
        drawn.padding = (0, 0, 0, 0)
    widths = [
        max(len(line) for cell in (header, *cells) for line in as_span(cell).text.split("\n"))
        for header, *cells in zip(table.headers, *table.rows, strict=True)
    ]
    needed = 0
    for index, (column, width) in enumerate(zip(drawn.columns, widths, strict=True)):
        column.no_wrap = index not in table.text_columns or width <= 12
        needed += (width if column.no_wrap else 12) + 1
    width = console.width
    console.width = max(width, needed)
    console.print(drawn)
    console.width = width


def _text(cells: Iterable[Cell]) -> Text:
    return Text.assemble(*((printable(text), _STYLES[tone]) for text, tone in map(as_span, cells)))
