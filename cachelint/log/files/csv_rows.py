"""CSV as records of text. A row that is broken costs that row, and no other."""

import csv
import re
from collections import deque
from collections.abc import Collection, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from cachelint.errors import InputError
from cachelint.log.files.inputs import MAX_LINE_CHARACTERS, Input, Lines
from cachelint.log.files.spool import Record
from cachelint.log.schema.fields import is_a_name, plain_name
from cachelint.log.unreadable import Unreadable

LINES_ABOVE_THE_HEADER = 30
_DELIMITERS = ",;\t|"
_LONGEST_HEADER = 100_000
_NULLS = ("", "\\N")


class CsvTable(NamedTuple):
    names: list[str]
    records: Iterator[Record]


def known_names(line: str | None, headers: Collection[str]) -> int:
    """How much a line looks like the header."""
    cells = re.split(f"[{_DELIMITERS}]", (line or "")[:_LONGEST_HEADER])
    return len(set(map(plain_name, headers)) & set(map(plain_name, cells)))


def read_csv(
    file: Input, headers: Collection[str], unreadable: Unreadable, may_be_cut: bool
) -> CsvTable:
    """With `may_be_cut`, a last row with too few cells and no line ending is unreadable."""
    lines = file.csv_lines()
    top = list(islice(lines, LINES_ABOVE_THE_HEADER))
    known = [known_names(line, headers) for line in top]
    if not any(known):
        raise InputError(
            f"{file.name} has no header line with a column that cachelint knows. "
            "Give Parquet, JSON, or CSV that starts with the names of its columns."
        )
    at = known.index(max(known))
    header = top[at] or ""
    if "\0" in header:
        raise InputError(
            f"{file.name} has NUL bytes in its header line, as UTF-16 without a byte-order mark "
            "does. Save it as UTF-8, or as UTF-16 with the mark."
        )
    delimiter = max(_DELIMITERS, key=header.count)
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))
    cells = next(csv.reader([header], delimiter=delimiter, skipinitialspace=True))
    names = [cell.strip() or f"column {number}" for number, cell in enumerate(cells)]
    for name in names:
        if names.count(name) > 1:
            which = f'"{name}" columns' if is_a_name(name) else "columns of one name"
            raise InputError(f"{file.name} has several {which}. Keep one.")
    rest = _LinesWithUndo(chain(top[at + 1 :], lines), first_number=at + 2)
    return CsvTable(names, _records(file.name, rest, names, delimiter, unreadable, may_be_cut))


class _LinesWithUndo(Iterator[str]):
    """A quote that is never closed swallows the rows after it. These can be handed back."""

    def __init__(self, lines: Lines, first_number: int) -> None:
        self._lines = lines
        self._handed_back: deque[str] = deque()
        self.number = first_number
        """Of the first line of the row being read."""
        self.of_row: list[str] = []

    def __next__(self) -> str:
        line = self._handed_back.popleft() if self._handed_back else next(self._lines)
        self.of_row.append(line or "")
        if line is None:
            raise csv.Error("past the limit")
        return line

    def start_row(self) -> None:
        self.number += len(self.of_row)
        self.of_row = []

    def hand_back_all_but_the_first(self) -> None:
        self._handed_back.extendleft(reversed(self.of_row[1:]))
        del self.of_row[1:]


def _records(
    name: str,
    lines: _LinesWithUndo,
    names: Sequence[str],
    delimiter: str,
    unreadable: Unreadable,
    may_be_cut: bool,
) -> Iterator[Record]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    is_in_broken_row = False
    while True:
        lines.start_row()
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            if "limit" in str(error):
                problem = f"is past the limit of {MAX_LINE_CHARACTERS // 10**6} MB"
            else:
                problem = "is cut off, or has a quote out of place"
            unreadable.add(f"{name}, line {lines.number:,} {problem}")
            lines.hand_back_all_but_the_first()
            is_in_broken_row = True
            continue
        # A broken row's text may run over several lines, none of which is a row.
        if not any(cells) or (is_in_broken_row and len(cells) != len(names)):
            continue
        is_in_broken_row = False
        is_unfinished = len(cells) < len(names) and not lines.of_row[-1].endswith(("\n", "\r"))
        if any(map(str.strip, cells[len(names) :])):
            unreadable.add(f"{name}, line {lines.number:,} has more cells than the header")
        elif is_unfinished and may_be_cut:
            unreadable.add(f"{name}, line {lines.number:,} is cut off")
        else:
            yield {
                column: None if cell in _NULLS else cell
                for column, cell in zip(names, cells, strict=False)
            }
