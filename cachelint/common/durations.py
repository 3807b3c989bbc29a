"""Spans of time as people type them."""

import re
from datetime import timedelta

from cachelint.errors import InputError

_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
DURATION = re.compile(r"(\d{1,9}(?:\.\d+)?) ?([smhdw])(?:ec(?:ond)?|in(?:ute)?|our|r|ay|eek)?s?")
_LONGEST = timedelta(days=36_500)


def parse_duration(name: str, text: str) -> timedelta:
    match = DURATION.fullmatch(text.strip().lower())
    if not match or text.strip().lower().endswith("ms"):
        raise InputError(f"{name} {text!r} is not a duration. Write it like 30m, 24h or 7d.")
    unit = timedelta(**{_UNITS[match[2]]: 1})
    return unit * min(float(match[1]), _LONGEST / unit)
