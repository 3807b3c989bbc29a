"""Does an answer repeat the value of a slot? The judge and a policy both ask here."""

import re

from cachelint.templates.parts import bare_values
from cachelint.text.values import (
    WEEKDAYS,
    capitalised_in,
    is_name,
    is_time,
    numbers_in,
    weekday_of,
    words_and_numbers_in,
)
from cachelint.text.wording import UNSPACED

_LETTER = rf"[^\W_{UNSPACED}]"
_SHORTEST_PART = 3
_TERSE_ANSWER = 80


def carried_from_slot(slot: str, answer: str) -> set[str]:
    """What the answer holds of the slot, in lower case: a whole value, a name or a figure."""
    lower = answer.lower()
    carried = set()
    for value in bare_values(slot):
        # "Will" and "Mark" are names only with their capital.
        haystack, needle = (answer, value) if is_name(value) else (lower, value.lower())
        if len(value.encode()) > 1 and _holds(haystack, needle):
            carried.add(value.lower())
        if is_time(value):
            carried |= _dates_told(value, lower)
        else:
            carried |= _parts_told(value, answer)
    return carried


def _holds(text: str, value: str) -> bool:
    return value in text and bool(
        re.search(rf"(?<!{_LETTER}){re.escape(value)}(?!{_LETTER})", text)
    )


def _parts_told(value: str, answer: str) -> set[str]:
    """Such as the first name alone."""
    lower = answer.lower()
    parts = {
        part
        for part in capitalised_in(value) | numbers_in(value)
        if len(part) >= _SHORTEST_PART and (part in lower or part.isdigit())
    }
    return parts and parts & (capitalised_in(answer) | numbers_in(answer))


def _dates_told(value: str, answer: str) -> set[str]:
    """A date or time in the slot's spelling, or a terse answer that names its weekday alone."""
    told = {each for each in re.findall(r"\d+(?:[-/.:]\d+)+", value) if _holds(answer, each)}
    told |= {each[:5] for each in re.findall(r"\d\d:\d\d:\d\d", value) if each[:5] in answer}
    if len(answer) <= _TERSE_ANSWER:
        named = words_and_numbers_in(answer).intersection(WEEKDAYS)
        if len(named) == 1 and named <= {weekday_of(value), *words_and_numbers_in(value)}:
            told |= named
    return told
