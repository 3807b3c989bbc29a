"""Find and mask personal data and secrets that have a recognisable form."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_PATTERNS = {
    "secret": (
        r"-----BEGIN [A-Z ]*PRIVATE KEY-----[A-Za-z0-9+/=\s]*"
        r"|\b(?:[spr]k[-_]|gh[pousr]_|github_pat_|glpat-|xox[abprs]-|hf_|AIza|AKIA|eyJ)"
        r"(?=[\w.-]{0,200}\d)[\w.-]{15,}[\w-]"
        r"|(?i:(?<=bearer )|(?<=password is )|(?<=password: )"
        r"|(?<=password=))(?=\S{0,200}\d)[^\s\"]{7,}[^\s\".,]"
    ),
    "email": r"(?<![\w.+-])[\w.+-]{1,64}@[A-Za-z0-9-]{1,63}(?:\.[A-Za-z0-9-]{1,63}){1,5}",
    "iban": r"\b[A-Z]{2}\d\d(?: ?[A-Z0-9]{4}){2,7}(?: ?[A-Z0-9]{1,3})?\b",
    "card": r"(?<![\d.])[2-6]\d{3}(?:[ -]?\d){9,15}(?!\d)",
    "national-id": r"(?<![\d-])\d{3}-\d\d-\d{4}(?![\d-])",
    "phone": (
        r"(?<![\w+=*/.])(?:\+\d{1,3}(?:[ .-]?\(?\d\)?){7,12}"
        r"|(?:\(\d{3}\) ?|\d{3}[.-])\d{3}[.-]\d{4}|0\d{1,4}[ -]\d{3,4}[ -]?\d{3,4})(?![\d=+*/])"
    ),
}
_ANY = re.compile(
    "|".join(f"(?P<{kind.replace('-', '_')}>{pattern})" for kind, pattern in _PATTERNS.items())
)
MAY_HOLD = (
    r"@|\d[\d ().-]{6}|PRIVATE KEY|[spr]k[-_]|gh[pousr]_|_pat_|glpat-|xox|hf_|AIza|AKIA|eyJ"
    r"|\b[A-Z]{2}\d\d|(?i:bearer |password)"
)
"""A quick pattern for Polars: a text that it does not match holds nothing."""

CONTACT_KINDS = ("email", "phone")
"""A company publishes these too, so on their own they prove nothing."""


class Found(NamedTuple):
    kind: str
    text: str


def find_personal_data(text: str) -> Iterator[Found]:
    return filter(None, map(_confirmed, _ANY.finditer(text)))


def _confirmed(match: re.Match[str]) -> Found | None:
    from stdnum import iban, luhn

    kind = str(match.lastgroup).replace("_", "-")
    if kind == "card" and not luhn.is_valid(re.sub(r"\D", "", match[0])):
        return None
    if kind == "iban" and not iban.is_valid(match[0], check_country=False):
        return None
    return Found(kind, match[0])


class Masker:
    """Gives each value one stand-in, so that two texts still differ where they differed."""

    def __init__(self) -> None:
        self._stand_ins: dict[Found, str] = {}

    def mask(self, text: str) -> str:
        return _ANY.sub(lambda match: self.stand_in(Found(str(match.lastgroup), match[0])), text)

    def stand_in(self, found: Found) -> str:
        count = sum(known.kind == found.kind for known in self._stand_ins)
        return self._stand_ins.setdefault(found, f"<{found.kind.replace('_', '-')}-{count + 1}>")
