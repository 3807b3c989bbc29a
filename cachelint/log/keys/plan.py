"""Which bytes of a body an engine is to hash.

The parser is shown a few rows, each with one JSON key changed at a time. The keys that change
its reading carry the request or the answer. So nothing here knows any provider's format.
"""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import orjson
import polars as pl

from cachelint.log.keys.span import Delimiters, common_span
from cachelint.log.schema.fields import NO_BODIES, REQUEST_PARTS, TOOL_CALL_PARTS
from cachelint.request.parse import PastLimit, parse_answer, parse_request

Row = dict[str, Any]
Read = Callable[[Row], Hashable | None]

_CHANGED = "changed by cachelint"
_LONGEST_BLANK = 200


@dataclass(frozen=True)
class Hashed:
    """One body field. It is hashed whole, unless it is a JSON object with one of `main_keys`."""

    field: str
    main_keys: tuple[str, ...] = ()
    other_keys: tuple[str, ...] = ()
    """Hashed beside the main ones. Alone, they are too little to tell two bodies apart."""
    blanks: tuple[str, ...] = NO_BODIES
    """What the logger writes where it keeps no body."""
    span: Delimiters | None = None
    """Where the one main key's value is, if that is all that is hashed. It spares the parsing."""


@dataclass(frozen=True)
class KeyPlan:
    request: tuple[Hashed, ...] = ()
    """The body, then the fields beside it. Empty if no body was readable."""
    answer: Hashed | None = None
    response_id_keys: tuple[str, ...] = ()
    """Where a response body has its id."""
    beside_answer: tuple[Hashed, ...] = ()

    @property
    def leaves_keys_out(self) -> bool:
        return any(each.main_keys for each in self.request)


def learn_plan(examples: pl.DataFrame) -> KeyPlan:
    rows = examples.to_dicts()
    without_settings = any(row.get("hits_lack_settings") for row in rows)

    def read_request(row: Row) -> int | None:
        request = parse_request(*map(row.get, REQUEST_PARTS))
        if request and without_settings:
            request = replace(request, settings={})
        return request.key if request else None

    request: list[Hashed] = []
    if body := _hashed("request_body", rows, read_request):
        request.append(body)
        for field in REQUEST_PARTS[1:]:
            is_setting = field != "system_prompt"
            if field in examples.columns and not (is_setting and without_settings):
                request.append(Hashed(field))
    answer = _hashed("response_body", rows, _read_answer)
    tool_call = [Hashed(field) for field in TOOL_CALL_PARTS if field in examples.columns]
    return KeyPlan(tuple(request), answer, _id_keys(rows), tuple(tool_call))


def _id_keys(rows: Sequence[Row]) -> tuple[str, ...]:
    keys = set()
    for row in rows:
        if response_id := _reading(_read_id, row):
            body = _as_object(row["response_body"])
            keys |= {key for key, value in body.items() if value == response_id}
    return _in_order(keys)


def _read_answer(row: Row) -> int | None:
    answer = parse_answer(row.get("response_body"))
    return answer.key if answer else None


def _read_id(row: Row) -> str | None:
    answer = parse_answer(row.get("response_body"))
    return answer.response_id if answer else None


def _hashed(field: str, rows: Sequence[Row], read: Read) -> Hashed | None:
    readable = [row for row in rows if _reading(read, row) is not None]
    if not readable:
        return None
    unread = {row[field] or "" for row in rows} - {row[field] for row in readable}
    blanks = _in_order({*NO_BODIES, *(body for body in unread if len(body) <= _LONGEST_BLANK)})

    shapes = [keys for keys in _telling_keys(field, readable, read) if keys]
    main = {max(sizes, key=sizes.__getitem__) for sizes in shapes}
    telling = {key for sizes in shapes for key in sizes}
    varying = _varying_keys([_as_object(row[field]) for row in readable])
    if varying <= telling:
        return Hashed(field, blanks=blanks)
    # A constant of an answer's envelope, such as its role, would only cost a pass over the body.
    others = (telling if field == "request_body" else telling & varying) - main
    span = None
    if len(main) == 1 and not others:
        span = common_span([row[field] for row in readable], min(main))
    return Hashed(field, _in_order(main), _in_order(others), blanks, span)


def _telling_keys(field: str, rows: Sequence[Row], read: Read) -> list[dict[str, int]]:
    """For each shape of body, the keys that change what is read, with the size of their values."""
    by_shape: dict[tuple[str, ...], dict[str, int]] = {}
    for row in rows:
        body = _as_object(row.get(field))
        if tuple(body) in by_shape:
            continue
        reading = _reading(read, row | {field: orjson.dumps(body).decode()})
        sizes = by_shape[tuple(body)] = {}
        for key, value in body.items():
            changed = orjson.dumps(body | {key: _CHANGED}).decode()
            if _reading(read, row | {field: changed}) != reading:
                sizes[key] = len(orjson.dumps(value))
    return list(by_shape.values())


def _varying_keys(bodies: Sequence[Row]) -> set[str]:
    objects = list(filter(None, bodies))
    keys = {key for body in objects for key in body}
    return {key for key in keys if any(body.get(key) != objects[0].get(key) for body in objects)}


def _reading(read: Read, row: Row) -> Hashable | None:
    try:
        return read(row)
    except PastLimit:
        return None


def _as_object(body: str | None) -> Row:
    try:
        value = orjson.loads(body or "")
        orjson.dumps(value)  # It reads deeper nesting than it can write.
    except (orjson.JSONDecodeError, orjson.JSONEncodeError):
        return {}
    return value if isinstance(value, dict) else {}


def _in_order(names: set[str]) -> tuple[str, ...]:
    return tuple(sorted(names))
