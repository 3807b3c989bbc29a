"""JSON Lines and JSON as a table of text, whose nested values stay JSON.

A schema cannot be inferred for bodies, where one key holds a text here and a list there.
"""

import codecs
import tempfile
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import orjson
import polars as pl

from cachelint.errors import InputError
from cachelint.log.unreadable import Unreadable

# Where APIs put the rows of a page.
_WRAPPERS = ("logs", "result", "observations", "data")
_CHARACTERS_HELD = 50_000_000


def records_in(
    name: str, lines: Iterator[bytes], one_a_line: bool, unreadable: Unreadable
) -> Iterator[dict[str, Any]]:
    numbered: Iterator[tuple[int, bytes]] = (
        each for each in enumerate(lines, 1) if each[1].strip()
    )
    number, first = next(numbered, (0, b""))
    first = first.removeprefix(codecs.BOM_UTF8)
    numbered = chain([(number, first)] if first.strip() else [], numbered)
    if first.strip() in (b"[", b"{") or not (one_a_line or _parses(first)):
        numbered = iter([(0, b"".join(line for _, line in numbered))])
    for number, text in numbered:
        place = f"{name}, line {number}" if number else name
        try:
            value = orjson.loads(text)
        except orjson.JSONDecodeError as error:
            if not number:
                raise InputError(
                    f"{name} is not JSON: {error}. Check that it is complete and saved as UTF-8."
                ) from error
            unreadable.add(f"{place} is not JSON ({error.msg})")
            continue
        for record in _unwrapped(value):
            if not isinstance(record, dict):
                unreadable.add(f"{place} holds something other than an object")
            elif record:
                yield record


def _parses(line: bytes) -> bool:
    try:
        orjson.loads(line or b"{}")
    except orjson.JSONDecodeError:
        return False
    return True


def _unwrapped(value: Any) -> list[Any]:
    if isinstance(value, dict) and len(value) <= 6 and "model" not in value:
        for wrapper in _WRAPPERS:
            if isinstance(rows := value.get(wrapper), list | dict):
                return rows if isinstance(rows, list) else [rows]
    return value if isinstance(value, list) else [value]


def spooled(records: Iterable[dict[str, Any]], unreadable: Unreadable) -> Iterator[pl.LazyFrame]:
    """In nameless temporary files, so that memory stays flat and a kill leaves nothing behind."""
    rows: list[dict[str, str]] = []
    size = 0
    for record in records:
        try:
            row = {
                name: value if isinstance(value, str) else orjson.dumps(value).decode()
                for name, value in record.items()
                if value is not None
            }
        except orjson.JSONEncodeError:
            unreadable.add("a row's JSON is nested past the limit")
            continue
        rows.append(dict.fromkeys(record) | row)  # type: ignore[arg-type]
        size += sum(map(len, row.values())) + 100 * len(record)
        if size > _CHARACTERS_HELD:
            file = tempfile.TemporaryFile()  # noqa: SIM115 (the scan keeps it open)
            _frame(rows).write_parquet(file, compression="lz4", statistics=False)
            file.seek(0)
            yield pl.scan_parquet(file)
            rows, size = [], 0
    if rows:
        yield _frame(rows).lazy()


def _frame(rows: list[dict[str, str]]) -> pl.DataFrame:
    return pl.from_dicts(rows, dict.fromkeys(chain.from_iterable(rows), pl.String))
