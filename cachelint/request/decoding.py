"""A body's text as a JSON value, however the logger wrote it."""

import ast
import json
import re
import warnings
from typing import Any

import orjson

from cachelint.errors import InputError

MAX_BODY_BYTES = 100_000_000
MAX_NESTING = 200
NOT_JSON = object()

# Python's parser needs a few hundred bytes of memory for each byte of a dense literal.
_LONGEST_PYTHON_LITERAL = 1_000_000
_PYTHON_START = re.compile(r"\[?\{'")
_DIGITS_TO_ZERO = bytes.maketrans(b"123456789", b"0" * 9)
_LONG_NUMBER = b"0" * 19


class PastLimit(InputError):
    """A body too large or too deep to compare."""


def load(body: str, exact: bool = False) -> Any:
    """`NOT_JSON` if it is none. With `exact`, an integer of over 64 bits is not rounded."""
    if len(body) > MAX_BODY_BYTES:
        raise PastLimit(f"a body is over the limit of {MAX_BODY_BYTES // 10**6} MB")
    try:
        value = orjson.loads(body)
    except orjson.JSONDecodeError as error:
        if "depth" in error.msg or "recursion" in error.msg:
            raise _too_deep() from None
        value = _load_as_python_wrote_it(body)
    else:
        if exact and _LONG_NUMBER in body.encode().translate(_DIGITS_TO_ZERO):
            _check_nesting(value)
            value = json.loads(body)
    if isinstance(value, str) and value.startswith(("{", "[")):  # Encoded twice.
        inner = load(value, exact)
        return value if inner is NOT_JSON else inner
    if len(body) > 2 * MAX_NESTING and body.count("[") + body.count("{") > MAX_NESTING:
        _check_nesting(value)
    return value


def _load_as_python_wrote_it(body: str) -> Any:
    """`str(body)`, or JSON with a `NaN` in it."""
    try:
        if _PYTHON_START.match(body) and len(body) <= _LONGEST_PYTHON_LITERAL:
            with warnings.catch_warnings(action="ignore"):  # They would quote the body.
                value = ast.literal_eval(body)
        elif body.startswith(("{", "[")) and ("NaN" in body or "Infinity" in body):
            value = json.loads(body, parse_constant=str)
        else:
            return NOT_JSON
        # Leaves only JSON's own types, and refuses a lone surrogate.
        return json.loads(json.dumps(value, ensure_ascii=False).encode().decode())
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return NOT_JSON


def _check_nesting(value: Any) -> None:
    level = [value]
    for _ in range(MAX_NESTING):
        level = [
            member
            for each in level
            if isinstance(each, dict | list)
            for member in (each.values() if isinstance(each, dict) else each)
        ]
        if not level:
            return
    raise _too_deep()


def _too_deep() -> PastLimit:
    return PastLimit(f"a body's JSON is nested deeper than the limit of {MAX_NESTING} levels")
