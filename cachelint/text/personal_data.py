"""Find and mask personal data and secrets.

The two have opposite costs. `Masker` takes whatever may be private, since a miss is a leak.
`find_personal_data` feeds the rules, and takes only what evidently is, since more is a false alarm.
"""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from cachelint.text.phone_numbers import evident_phones, possible_phones
from cachelint.text.secret_forms import (
    KEY_PREFIXES,
    SECRET_WORDS,
    evident_secrets,
    possible_secrets,
)
from cachelint.text.street_addresses import street_addresses

WHAT_IS_MASKED = (
    "Email and street addresses, phone, card, IBAN and US social security numbers, passwords and "
    "keys of a known form, and the values of a request's slots, such as the caller's name, are "
    "masked; other names and details in free text are not."
)

_SECRET_START = (
    rf"PRIVATE KEY|{KEY_PREFIXES}|(?i:bearer |basic |(?:pin|cvv|token)[ 是]|{SECRET_WORDS})"
)
# An evident secret has a digit in it.
MAY_HOLD = rf"@|\d[\d\s()./\u2010-\u2013-]{{6}}|[A-Z]{{2}}\d\d|(?:{_SECRET_START})\D*\d"
"""A quick pattern for Polars: `find_personal_data` finds nothing in a text that lacks it."""

UNPROVEN_KINDS = ("email", "phone", "password")
"""A company publishes these too, and an example makes them up, so alone they prove nothing."""

_EMAIL = re.compile(
    r"(?<![\w.+'-])[\w.+'-]{1,254}+(?:@|%40)[\w-]{1,63}+(?:\.[\w-]{1,63}+){1,6}"
    r"|(?<![A-Za-z0-9])[A-Za-z0-9.+_-]{1,64}+@[A-Za-z0-9-]{1,63}+(?:\.[A-Za-z0-9-]{1,63}+){1,6}"
)
_PLAIN_EMAIL = re.compile(
    r"(?<![\w.+-])[\w.+-]{1,64}+@(?:[A-Za-z0-9-]{1,63}+\.){1,5}[A-Za-z]{2,24}\b", re.ASCII
)
# A company's, or an example's.
_NO_ONES_MAILBOX = re.compile(
    r"(?:support|help|helpdesk|info|contact|hello|sales|billing|orders?|returns|service|care"
    r"|customer.?(?:service|care|support)|team|office|admin|privacy|legal|security|abuse|press"
    r"|hr|jobs|no.?reply|git|user(?:name)?|name|email|test|example|your[\w.]*)@",
    re.IGNORECASE,
)
_NUMBERS = {
    "iban": re.compile(r"\b[A-Z]{2}\d\d(?: ?[A-Z0-9]{4}){2,7}(?: ?[A-Z0-9]{1,3})?\b", re.ASCII),
    "card": re.compile(r"(?<![\d.])[2-6]\d{3}(?:[ -]?\d){9,15}(?!\d)"),
    "national-id": re.compile(r"(?<![\d-])\d{3}-\d\d-\d{4}(?![\d-])"),
}
# Of the scripts that put spaces between words. In the others a name touches its neighbours.
_LETTER_OR_DIGIT = "[0-9A-Za-z\u00c0-\u052f]"
_MOST_WORDS_IN_A_NAME = 4
_SHORTEST_CODE = 4


class Found(NamedTuple):
    kind: str
    text: str


class _Span(NamedTuple):
    start: int
    end: int
    kind: str


def find_personal_data(text: str) -> Iterator[Found]:
    for span in _joined(_evident_spans(_without_escapes(text))):
        yield Found(span.kind, text[span.start : span.end])


class Masker:
    """Gives each value one stand-in, so that two texts still differ where they differed.

    `slot_values` have no form to know them by, as names have not. Their words are masked
    wherever they stand as whole words, in any letter case.
    """

    def __init__(self, slot_values: Iterable[str] = ()) -> None:
        self._slot_pattern = _any_of({each for value in slot_values for each in _parts(value)})
        self._stand_ins: dict[Found, str] = {}
        self._counts: Counter[str] = Counter()

    def mask(self, text: str) -> str:
        slots = self._slot_pattern.finditer(_without_escapes(text)) if self._slot_pattern else ()
        return self._masked(text, [_Span(*match.span(), "slot") for match in slots])

    def mask_known_forms(self, text: str) -> str:
        """Without the slots' values, for the name of a field."""
        return self._masked(text, [])

    def _masked(self, text: str, slots: list[_Span]) -> str:
        spans = [*_possible_spans(_without_escapes(text)), *slots]
        pieces, done = [], 0
        for start, end, kind in _joined(spans):
            pieces += [text[done:start], self.stand_in(Found(kind, text[start:end]))]
            done = end
        return "".join([*pieces, text[done:]])

    def stand_in(self, found: Found) -> str:
        if found not in self._stand_ins:
            self._counts[found.kind] += 1
            self._stand_ins[found] = f"<{found.kind}-{self._counts[found.kind]}>"
        return self._stand_ins[found]


def _possible_spans(text: str) -> Iterator[_Span]:
    yield from (_Span(*match.span(), "email") for match in _EMAIL.finditer(text))
    for kind, pattern in _NUMBERS.items():
        yield from (_Span(*match.span(), kind) for match in pattern.finditer(text))
    yield from (_Span(*place, "secret") for place in possible_secrets(text))
    yield from (_Span(*place, "phone") for place in possible_phones(text))
    yield from (_Span(*place, "address") for place in street_addresses(text))


def _evident_spans(text: str) -> Iterator[_Span]:
    for match in _PLAIN_EMAIL.finditer(text):
        is_in_url = re.search(r"://\S*$", text[max(0, match.start() - 100) : match.start()])
        if not (is_in_url or _NO_ONES_MAILBOX.match(match[0])):
            yield _Span(*match.span(), "email")
    for kind, pattern in _NUMBERS.items():
        for match in pattern.finditer(text):
            if _check_digits_fit(kind, match[0]):
                yield _Span(*match.span(), kind)
    yield from (_Span(*place, kind) for place, kind in evident_secrets(text))
    yield from (_Span(*place, "phone") for place in evident_phones(text))


def _check_digits_fit(kind: str, number: str) -> bool:
    from stdnum import iban, luhn

    if kind == "card":
        return bool(luhn.is_valid(re.sub(r"\D", "", number)))
    return kind != "iban" or bool(iban.is_valid(number, check_country=False))


def _without_escapes(text: str) -> str:
    """The same length, with JSON's `\\n` as a break. Its `n` would be part of the next word."""
    return re.sub(r"\\[nrt]", " \n", text)


def _joined(spans: Iterable[_Span]) -> list[_Span]:
    """In order. Spans that overlap become one, of the first one's kind, so that no part is left."""
    joined: list[_Span] = []
    for span in sorted(spans, key=lambda each: (each.start, -each.end)):
        if joined and span.start < joined[-1].end:
            joined[-1] = joined[-1]._replace(end=max(span.end, joined[-1].end))
        else:
            joined.append(span)
    return joined


def _parts(value: str) -> list[str]:
    """The words of a value that may be someone's. "Hi Maria" holds only a part of the name."""
    tokens = re.findall(r"\w+(?:[-/:.]\w+)*", value)
    with_digits = [token for token in tokens if any(map(str.isdigit, token))]
    # A small number is no one's, and would take every such number in the text with it.
    codes = [token for token in with_digits if len(token) >= _SHORTEST_CODE]
    words = re.findall(r"(?<![^\W_])[^\W\d_]{2,}+(?!\d)", value)
    if with_digits or len(tokens) > _MOST_WORDS_IN_A_NAME:
        # A phrase, of which a labeller needs the ordinary words.
        return codes + [word for word in words if not word.islower()]
    if value.islower():
        return words
    # "de" and "van" are ordinary words too.
    return [word for word in words if not word.islower() or len(word) > 3]


def _any_of(values: set[str]) -> re.Pattern[str] | None:
    def as_whole_words(value: str) -> str:
        before = f"(?<!{_LETTER_OR_DIGIT})" if re.match(_LETTER_OR_DIGIT, value[0]) else ""
        after = f"(?!{_LETTER_OR_DIGIT})" if re.match(_LETTER_OR_DIGIT, value[-1]) else ""
        return before + re.escape(value) + after

    # Python's json writes "José" as "Jos\u00e9", and templates hold what it wrote.
    spellings = values | {json.dumps(value)[1:-1] for value in values}
    longest_first = sorted(spellings, key=lambda value: (-len(value), value))
    return re.compile("|".join(map(as_whole_words, longest_first)), re.I) if values else None
