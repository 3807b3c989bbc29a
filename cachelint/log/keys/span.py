"""Where one JSON value lies in the text of a body, so that an engine need not parse it."""

import json
import re
from collections.abc import Sequence
from typing import NamedTuple

import orjson

_NEXT_KEY = re.compile(r'\s*,\s*"(?:[^"\\]|\\.)*"\s*:')


class Delimiters(NamedTuple):
    """What follows the first `start`, up to `end` if that then occurs exactly once.

    Both hold a bare quote, which no JSON string can. So no text of an answer can move them.
    """

    start: str
    end: str
    """Empty if the value is the last."""


def common_span(bodies: Sequence[str], key: str) -> Delimiters | None:
    """`None` unless one logger seems to have written all of these, and in one way."""
    has_escapes = any("\\u" in body for body in bodies)
    if has_escapes and not all(body.isascii() for body in bodies):
        return None
    spans = {_span_in(body, key) for body in bodies}
    return spans.pop() if len(spans) == 1 else None


def _span_in(body: str, key: str) -> Delimiters | None:
    start = re.search(rf"{re.escape(json.dumps(key))}\s*:\s*", body)
    if start is None:
        return None
    try:
        value, after = json.JSONDecoder().raw_decode(body, start.end())
        if value != orjson.loads(body)[key]:  # That was a key of the same name, further in.
            return None
    except (ValueError, LookupError, TypeError, RecursionError):
        return None
    next_key = _NEXT_KEY.match(body, after)
    if next_key and body.count(next_key[0], start.end()) > 1:
        return None
    return Delimiters(start[0], next_key[0] if next_key else "")
