"""JSON inside a message: on its own, in prose or in a code fence."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

import orjson

_START = re.compile(r'\{\s*"|\[\s*["{\[]')
_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"')
_KEY_OR_STRING = re.compile(rf"({_STRING.pattern}\s*:)|{_STRING.pattern}")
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


def json_bytes(value: Any) -> bytes:
    """One spelling for a JSON value: keys sorted, no padding, no escapes that can be spared."""
    try:
        return orjson.dumps(value, option=orjson.OPT_SORT_KEYS)
    except orjson.JSONEncodeError:  # It writes no integer of more than 64 bits.
        return json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False).encode()


def dump_json(value: Any) -> str:
    return json_bytes(value).decode()


def split_json(text: str) -> tuple[list[str], list[Any]]:
    """The JSON objects and arrays in `text`, and the prose around them (one piece more)."""
    prose: list[str] = []
    values: list[Any] = []
    taken = 0
    for start, end, value in _find_json(text):
        prose.append(text[taken:start])
        values.append(value)
        taken = end
    prose.append(text[taken:])
    return prose, values


def json_spelling(text: str) -> list[str]:
    """What `split_json` loses: each value's key order and layout, without its strings."""
    return [
        _KEY_OR_STRING.sub(lambda found: found[1] or '""', text[start:end])
        for start, end, _ in _find_json(text)
    ]


def respell_strings(text: str, fold: Callable[[str], str]) -> str:
    """With each escaped string in the JSON of `text` decoded, folded and written in one way."""
    if "\\u" not in text and "\\/" not in text:
        return text

    def respelled(found: re.Match[str]) -> str:
        return dump_json(fold(orjson.loads(found[0])))

    pieces = []
    taken = 0
    for start, end, _ in _find_json(text):
        pieces += [text[taken:start], _STRING.sub(respelled, text[start:end])]
        taken = end
    return "".join(pieces) + text[taken:]


def _find_json(text: str) -> Iterator[tuple[int, int, Any]]:
    """The start, the end and the value of each object and array."""
    position = failures = 0
    while failures < _MAX_FAILED_STARTS and (start := _START.search(text, position)):
        try:
            value, position = _DECODER.raw_decode(text, start.start())
            orjson.dumps(value)  # Refuses lone surrogates and nesting that is too deep to walk.
        except (ValueError, RecursionError, orjson.JSONEncodeError):
            failures += 1
            position = start.start() + 1
        else:
            yield start.start(), position, value
