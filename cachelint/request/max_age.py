"""The limits that a request itself sets on the age of a cached answer, in seconds."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

CACHE_CONTROLS = ("cache", "cache_options", "ttl", "cache_ttl")
"""Settings that speak to the cache, and never reach the model."""

_HOLDERS = (*CACHE_CONTROLS, "extra_body", "extra_headers", "headers")
_MAX_AGE_NAME = re.compile(r"(?:^|[-_])max[-_]?age(?:_s|_seconds)?$", re.IGNORECASE)
_TTL_NAME = re.compile(r"(?:^|[-_]|cache)ttl(?:_s|_seconds)?$", re.IGNORECASE)
_IN_HEADER = re.compile(r"max-?age=(\d{1,12})", re.IGNORECASE)
_SPAN = re.compile(r"(\d{1,12}(?:\.\d+)?)([smhd]?)")
_UNITS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}


class AgeLimits(NamedTuple):
    accepts: float | None
    """The oldest answer that this request will take."""
    keeps: float | None
    """How long the entry that it writes is to live."""


def age_limits(settings: dict[str, Any]) -> AgeLimits:
    accepts: list[float] = []
    keeps: list[float] = []
    for name, value in _controls(settings):
        if name.lower().replace("_", "-") == "cache-control":
            accepts += map(float, _IN_HEADER.findall(str(value)))
        elif span := _SPAN.fullmatch(str(value)):
            seconds = float(span[1]) * _UNITS[span[2]]
            if _MAX_AGE_NAME.search(name):
                accepts.append(seconds)
            elif _TTL_NAME.search(name) and seconds:  # A time to live of 0 often means none.
                keeps.append(seconds)
    return AgeLimits(min(accepts, default=None), min(keeps, default=None))


def _controls(fields: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    for name, value in fields.items():
        if isinstance(value, dict):
            if name in _HOLDERS or name.endswith("::cache_options"):
                yield from _controls(value)
        elif not isinstance(value, list):
            yield name, value
