"""Whether JSON fits a schema from a log. Nothing that the schema refers to is ever fetched."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import orjson
import regex
from jsonschema import Draft202012Validator, ValidationError, validators
from referencing import Registry

from cachelint.request.embedded_json import json_bytes

_SECONDS_A_PATTERN = 0.2
_SUBSCHEMA_MAPS = ("properties", "$defs", "definitions")
_PLAIN_VALUES = ("const", "enum", "default", "examples")


def fits(value: Any, schema: Any) -> bool | None:
    """`None` if the schema cannot be used: it is malformed, or refers to one elsewhere."""
    try:
        validator = _validator(json_bytes(schema))
        return None if validator is None else bool(validator.is_valid(value))
    # A log's schema is anyone's input, and the library does not promise what it raises on one.
    except Exception:
        return None


@lru_cache(maxsize=256)
def _validator(spelled: bytes) -> Any:
    schema = _standard(orjson.loads(spelled))
    draft = validators.validator_for(schema, default=Draft202012Validator)
    if not draft(draft.META_SCHEMA).is_valid(schema):
        return None
    limited = validators.extend(draft, {"pattern": _pattern})  # type: ignore[no-untyped-call]
    # With `$schema` left in, the library would go back to its own class at each `$ref` to the top.
    schema.pop("$schema", None)
    return limited(schema, registry=Registry())


def _pattern(validator: Any, pattern: str, value: Any, schema: Any) -> Iterator[ValidationError]:
    """As the library's own, but a pattern that backtracks without end is given up."""
    if isinstance(value, str) and not regex.search(pattern, value, timeout=_SECONDS_A_PATTERN):
        yield ValidationError("The text does not match the pattern.")


def _standard(schema: Any) -> Any:
    """From Gemini's dialect, and without the nulls that SDKs and Parquet fill in."""
    if isinstance(schema, list):
        return [_standard(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    standard: dict[str, Any] = {}
    for name, value in schema.items():
        if name in _SUBSCHEMA_MAPS and isinstance(value, dict):
            standard[name] = {
                key: _standard(member) for key, member in value.items() if member is not None
            }
        elif value is not None:
            standard[name] = value if name in _PLAIN_VALUES else _standard(value)
    if isinstance(standard.get("type"), str):
        standard["type"] = standard["type"].lower()
    return {"anyOf": [standard, {"type": "null"}]} if standard.get("nullable") is True else standard
