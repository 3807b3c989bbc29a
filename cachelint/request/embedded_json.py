"""JSON inside a message: on its own, in prose or in a code fence."""

import json
import re
from typing import Any

import orjson

_START = re.compile(r'\{\s*"|\[\s*["{\[]')
# Each failed attempt may read to the end of the text, so their number is capped.
_MAX_FAILED_STARTS = 50


def _without_repeated_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) != len(pairs):
        raise ValueError("a repeated key would lose a value")
    return members


# Numbers keep their spelling: version 1.10 is not version 1.1.
_DECODER = json.JSONDecoder(
    object_pairs_hook=_without_repeated_keys,
    parse_float=orjson.Fragment,
    parse_int=orjson.Fragment,
    parse_constant=orjson.Fragment,
)


def dump_json(value: Any) -> str:
    """One spelling for a JSON value: keys sorted, no padding, no escapes that can be spared."""
    return orjson.dumps(value, option=orjson.OPT_SORT_KEYS).decode()


def split_json(text: str) -> tuple[list[str], list[Any]]:
    """The JSON objects and arrays in `text`, and the prose around them (one piece more)."""
    prose: list[str] = []
    values: list[Any] = []
    taken = position = failures = 0
    while failures < _MAX_FAILED_STARTS and (start := _START.search(text, position)):
        try:
            value, end = _DECODER.raw_decode(text, start.start())
            orjson.dumps(value)  # Refuses lone surrogates and nesting that is too deep to walk.
        except (ValueError, RecursionError, orjson.JSONEncodeError):
            failures += 1
            position = start.start() + 1
            continue
        prose.append(text[taken : start.start()])
        values.append(value)
        taken = position = end
    prose.append(text[taken:])
    return prose, values
