"""JSON Lines and JSON as records of text, whose nested values stay JSON.

A schema cannot be inferred for bodies, where one key holds a text here and a list there.
"""

import json
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

import orjson

from cachelint.errors import InputError
from cachelint.log.files.inputs import MAX_LINE_CHARACTERS, Input
from cachelint.log.files.otlp import is_otlp, span_rows
from cachelint.log.files.spool import Record
from cachelint.log.unreadable import Unreadable

# Where APIs put the rows of a page.
_WRAPPERS = ("logs", "result", "observations", "data")
# A whole export may be one document, so its limit grows with the file. Only a file that
# unpacks to more than this many times its size is refused.
_LARGEST_COMPRESSION = 30
_DIGITS_AS_ZEROS = bytes.maketrans(b"123456789", b"0" * 9)
_PAST_64_BITS = b"0" * 20

_NumberedLines = Iterator[tuple[int, str | None]]


def json_records(file: Input, one_a_line: bool, unreadable: Unreadable) -> Iterator[Record]:
    longest_document = max(MAX_LINE_CHARACTERS, _LARGEST_COMPRESSION * file.size())
    lines = file.json_lines() if one_a_line else file.json_lines(longest_document)
    numbered: _NumberedLines = (
        (number, line) for number, line in enumerate(lines, 1) if line is None or not line.isspace()
    )
    start = list(islice(numbered, 2))
    numbered = chain(start, numbered)
    if _is_one_document([line or "" for _, line in start], one_a_line):
        yield from _records(file.name, _document(file, numbered, longest_document), unreadable)
        return
    for number, line in numbered:
        place = f"{file.name}, line {number:,}"
        if line is None:
            unreadable.add(f"{place} is past the limit of {MAX_LINE_CHARACTERS // 10**6} MB")
            continue
        try:
            value = _loads(line)
        except (ValueError, RecursionError):
            unreadable.add(f"{place} is not JSON")
            continue
        yield from _records(place, value, unreadable)


def _is_one_document(first_lines: list[str], one_a_line: bool) -> bool:
    if not any(first_lines):
        return False
    if first_lines[0].strip() in ("[", "{"):
        return True
    if one_a_line:
        return False
    if first_lines[0].lstrip().startswith("["):
        return len(first_lines) == 1 or not _parses(first_lines[0])
    return not any(map(_parses, first_lines))


def _parses(line: str) -> bool:
    try:
        _loads(line)
    except (ValueError, RecursionError):
        return False
    return True


def _document(file: Input, lines: _NumberedLines, longest: int) -> Any:
    kept, length = [], 0
    for _, line in lines:
        length += len(line or "")
        if line is None or (length > longest and not file.is_remote):
            raise InputError(
                f"{file.name} is one JSON document past the limit of {longest // 10**6:,} MB. "
                "Save it as JSON Lines."
            )
        kept.append(line)
    try:
        return _loads("".join(kept))
    except json.JSONDecodeError as error:
        raise InputError(
            f"{file.name} is not JSON from character {error.pos:,} on. Check that it is complete."
        ) from None
    except (ValueError, RecursionError):
        raise InputError(f"{file.name} is nested too deep, or has too long a number.") from None


def _loads(text: str) -> Any:
    """orjson is quick, but rounds long integers, and refuses NaN and half an emoji."""
    encoded = text.encode()
    if _PAST_64_BITS not in encoded.translate(_DIGITS_AS_ZEROS):
        try:
            return orjson.loads(encoded)
        except orjson.JSONDecodeError:
            pass
    return json.loads(text, parse_constant=lambda _: None, object_hook=_with_surrogates_escaped)


def _with_surrogates_escaped(members: dict[str, Any]) -> dict[str, Any]:
    def escaped(value: Any) -> Any:
        return value.encode(errors="backslashreplace").decode() if isinstance(value, str) else value

    return {escaped(name): escaped(value) for name, value in members.items()}


def _records(place: str, value: Any, unreadable: Unreadable) -> Iterator[Record]:
    for row in _unwrapped(value):
        if not isinstance(row, dict):
            unreadable.add(f"{place} holds something other than an object")
        elif row:
            try:
                yield {name: _as_text(member) for name, member in row.items()}
            except RecursionError:
                unreadable.add(f"{place} is nested past the limit")


def _as_text(value: Any) -> str | None:
    if value is None or isinstance(value, str):
        return value
    try:
        return orjson.dumps(value).decode()
    except orjson.JSONEncodeError:  # A long integer, or deep nesting.
        return json.dumps(value, separators=(",", ":"))


def _unwrapped(value: Any) -> Iterable[Any]:
    items = value if isinstance(value, list) else [value]
    if all(map(is_otlp, items)):
        return chain.from_iterable(map(span_rows, items))
    if isinstance(value, dict) and len(value) <= 6 and "model" not in value:
        for wrapper in _WRAPPERS:
            if isinstance(rows := value.get(wrapper), list | dict):
                return rows if isinstance(rows, list) else [rows]
    return items
