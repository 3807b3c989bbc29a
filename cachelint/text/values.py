"""Values in a text: the numbers and names that a request can hand on to its answer."""

import re
import string
from datetime import date
from itertools import filterfalse

from cachelint.text.wording import UNSPACED

_ZERO_DECIMALS = re.compile(r"\.0+$")
_NUMBER = re.compile(r"(?<![A-Za-z])[A-Za-z]*+\d+(?:[.,:/_-]?[A-Za-z]*\d+)*", re.ASCII)
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}(?!\d))")
_WORD = re.compile(rf"[^\W\d_{UNSPACED}]{{2,}}")
_CAPITALISED = re.compile(rf"(?<![^\W\d_{UNSPACED}])[^\W\d_a-z{UNSPACED}][^\W\d_{UNSPACED}]+")
_SENTENCE_START = re.compile(r"""(?:^|[.?!:\n])[\s"'“‘«¿¡(*#>\[-]*$""")
_LOOK_BACK = 8
_DIGITS = re.compile(r"\d+")
_NUMBERING = re.compile(r"(?:^|(?<=[.:!] ))\d\d?[.)] ", re.MULTILINE)
_DATE = re.compile(r"\d{4}-\d\d-\d\d|\b\d\d?[./]\d\d?[./]\d{4}\b")
_TIME = re.compile(
    rf"{_DATE.pattern}|\b\d\d?:\d\d\b|\d{{4}}\s*[年년/]\s*\d"
    r"|\b\d\d?\w{0,2}[.,]? (?:\w+,? ){0,3}20\d\d\b|\b1\d{9}(?:\d{3})?\b"
)
_ID = re.compile(r"\b(?=[a-z_-]{0,40}\d)[a-z\d_-]{8,}\b", re.IGNORECASE)
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_MOST_WORDS_IN_A_NAME = 4
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")


def without_thousands_marks(text: str) -> str:
    return _THOUSANDS.sub("", text) if "," in text else text


def numbers_in(text: str) -> set[str]:
    """Figures and codes such as `A-1041`, in lower case. `1,000.00` is `1000`."""
    if not any(map(text.__contains__, string.digits)):
        return set()
    # The patterns are slow on long prose, and a plain word holds no figure.
    unlike_words = " ".join(filterfalse(str.isalpha, text.split()))
    found = _NUMBER.findall(without_thousands_marks(unlike_words).lower())
    return {_ZERO_DECIMALS.sub("", each) if ".0" in each else each for each in found}


def figures_in(text: str) -> set[str]:
    """Each run of digits, however it is spelled: `02:00` is `2`. A list's numbering is left out."""
    runs = _DIGITS.findall(_NUMBERING.sub("", without_thousands_marks(text)))
    return {run.lstrip("0") for run in runs} - {""}


def without_dates(text: str) -> str:
    return _DATE.sub("", text)


def capitalised_in(text: str, mid_sentence: bool = False) -> set[str]:
    """In lower case. With `mid_sentence`, not those that only start a sentence."""
    found: set[str] = set()
    if text.islower():
        return found
    for word in _CAPITALISED.finditer(text):
        before = text[max(0, word.start() - _LOOK_BACK) : word.start()]
        if word[0][0].isupper() and not (mid_sentence and _SENTENCE_START.search(before)):
            found.add(word[0].lower())
    return found


def lower_case_in(text: str) -> set[str]:
    return {word for word in _WORD.findall(text) if word.islower()}


def words_and_numbers_in(text: str) -> set[str]:
    """What the functions above could find, whatever its case."""
    return {*_WORD.findall(text.lower()), *numbers_in(text)}


def is_time(value: str) -> bool:
    """Does it hold a date or a clock time?"""
    return _TIME.search(value) is not None


def weekday_of(value: str) -> str | None:
    """In English and lower case, of the date that it holds."""
    try:
        found = _ISO_DATE.search(value)
        return found and WEEKDAYS[date.fromisoformat(found[0]).weekday()]
    except ValueError:
        return None


def is_stamp(value: str) -> bool:
    """Does it hold a date, a clock time or a random id?"""
    return is_time(value) or _ID.search(value) is not None


def is_name(value: str) -> bool:
    """A few words with no figure, of which the first and the last are not in lower case."""
    parts = value.split()
    return (
        0 < len(parts) <= _MOST_WORDS_IN_A_NAME
        and not any(map(str.isdigit, value))
        and all(part[0].isalpha() and not part[0].islower() for part in (parts[0], parts[-1]))
    )
