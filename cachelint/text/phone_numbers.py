"""Where a text holds a phone number, by the numbering plans of `phonenumbers`."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from phonenumbers import PhoneNumber

# A number with no country code is tried in these. In all of the world's plans together,
# almost any row of digits is someone's number.
_REGIONS_DIALLED_WITH_ZERO = ("GB", "DE", "FR", "NL", "IT", "TR", "IN", "JP", "KR", "CN", "AU")
_OTHER_REGIONS = ("US", "ES", "IT", "PL", "RU", "IN", "CN", "BR", "MX")
_MOST_GROUPS = 7

_GROUP = re.compile(r"\+?\(?\+?\d(?:[\d()]|[./\u2010-\u2013-](?=[\d(]))*+")
_GAP = r"(?:[ \u00a0\u202f]|\ ?[/\u2013-]\ ?)"
_DIGITS = re.compile(rf"{_GROUP.pattern}(?:{_GAP}{_GROUP.pattern})*+")
_DATE_OR_DECIMAL = re.compile(
    r"(?<![\d./-])(?:\d{4}[./-]\d\d?[./-]\d\d?|\d\d?[./-]\d\d?[./-]\d{4})(?![./-]?\d)"
    r"|^\d+\.\d+$"
)
_NORTH_AMERICAN = re.compile(r"(?:1[ .-]?)?(?:\(\d{3}\) ?|\d{3}\W)\d{3}\W\d{4}")
_LABELLED = re.compile(
    r"""(?:phone|mobile|\btel|\bcell|\bfax|whatsapp)[\w ]{0,12}?[\\"'.:= ]{1,8}+"""
    r"(?P<number>[+(]?\d[\d ().-]{5,18}\d)",
    re.IGNORECASE,
)
_CODE_OR_SUM = re.compile(r"[A-Za-z0-9_=*/+#-]")


def possible_phones(text: str) -> Iterator[tuple[int, int]]:
    """Also inside a longer row of figures, as in "flat 12 415 555 0132"."""
    yield from (match.span("number") for match in _LABELLED.finditer(text))
    for row in _DIGITS.finditer(text):
        groups = list(_GROUP.finditer(text, *row.span()))
        for at, first in enumerate(groups):
            for last in reversed(groups[at : at + _MOST_GROUPS]):
                if _has_phone_length(written := text[first.start() : last.end()]) and _read(
                    written
                ):
                    yield first.start(), last.end()
                    break


def evident_phones(text: str) -> Iterator[tuple[int, int]]:
    """Those that stand alone and are written as only a phone number is. None is toll-free."""
    for row in _DIGITS.finditer(text):
        start, end = row.span()
        written = row[0]
        is_written_as_one = (
            written.startswith("+")
            or _NORTH_AMERICAN.fullmatch(written)
            or re.match(r"\(?0\d+[) -]", written)
        )
        if not (is_written_as_one and _has_phone_length(written)):
            continue
        if _CODE_OR_SUM.search(text[max(0, start - 1) : start] + text[end : end + 1]):
            continue
        if (number := _read(written)) and _is_a_persons(number, written):
            yield start, end


def _has_phone_length(written: str) -> bool:
    return 7 <= sum(map(str.isdigit, written)) <= 17


def _is_a_persons(number: "PhoneNumber", written: str) -> bool:
    from phonenumbers import PhoneNumberType, number_type

    kind = number_type(number)
    if kind == PhoneNumberType.UNKNOWN:
        # In no plan, so only its punctuation tells it from three figures in a row.
        return not written.replace(" ", "").isdigit()
    return kind not in (PhoneNumberType.TOLL_FREE, PhoneNumberType.SHARED_COST, PhoneNumberType.UAN)


@lru_cache(maxsize=10_000)
def _read(written: str) -> "PhoneNumber | None":
    import phonenumbers

    is_a_list = sum(len(group) == 1 for group in written.split()) > 1
    if is_a_list or _DATE_OR_DECIMAL.search(written):
        return None
    dialled = written.lstrip("(")
    is_international = dialled.startswith(("+", "00"))
    # Written like this it is a phone number, even if a digit was mistyped.
    is_clear = is_international or _NORTH_AMERICAN.fullmatch(written)
    is_clear = is_clear or re.fullmatch(r"\d{3}-\d\d(?!00)\d\d", written)
    if is_international:
        regions: tuple[str, ...] = ("GB",)
    elif dialled.startswith("0"):
        regions = _REGIONS_DIALLED_WITH_ZERO
    else:
        regions = _OTHER_REGIONS if is_clear or sum(map(str.isdigit, written)) >= 9 else ()
    for region in regions:
        try:
            number = phonenumbers.parse(written, region)
        except phonenumbers.NumberParseException:
            continue
        if phonenumbers.is_valid_number(number):
            return number
        if phonenumbers.is_possible_number(number) and (is_clear or re.match(r"0\d+ ", dialled)):
            return number
    return None
