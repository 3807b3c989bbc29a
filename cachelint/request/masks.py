"""What a masker writes in the place of one value, such as `<EMAIL_ADDRESS>` or `****1234`.

Two people's requests look the same once their values are masked.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from cachelint.text.matching import matches

# A name in brackets: in capitals, numbered, or of something that nobody would leave blank.
_LABEL = (
    r"[<\[{](?:[A-Z][A-Z\d]+(?:[_ -][A-Z\d]+){0,4}|[A-Za-z_]{3,30}[_-]\d{1,4})[>\]}]"
    r"|\[(?i:email|phone|card|ssn|iban)(?i:[_ ]address|[_ ]number)?\]"
)
# What is left of a card number, a phone number, an address or a name.
_BLOTTED = (
    r"[*•xX]{4}[ -]?[0-9]{4}|[0-9]{3} ?[*•]{4}|[*•]{3}[0-9]{3}"
    r"|[*•xX#]{3}-[*•xX#]{2,3}-[*•xX#0-9]{4}"
    r"|\*{3}[a-z0-9]?@[a-z]|[a-z]:? [*#█]{5,}(?:[.,?!]| [a-z]|$)"
    r"|[a-z] (?:PERSON|NAME|EMAIL|PHONE)_[0-9]"
)
_LABELS = re.compile(_LABEL)

_PERSONAL = frozenset(
    {"person", "name", "firstname", "lastname", "surname", "username", "customer", "patient"}
    | {"email", "phone", "address", "street", "city", "location", "postcode", "zip", "zipcode"}
    | {"card", "iban", "account", "ssn", "passport", "license", "ip", "url", "dob", "date"}
    | {"org", "organization", "organisation", "password", "secret", "pii", "phi", "number"}
)
# A writer's blank to fill in, and the end of a section.
_NOT_A_MASK = frozenset({"your", "my", "insert", "here", "start", "begin", "end"})
_NAME_PART = re.compile(r"[a-z]+")
_AFTER_A_WORD = re.compile(r"[^\W\d_][,:]? \Z")


class _Label(NamedTuple):
    text: str
    bracket: str
    names_personal_data: bool
    is_compound: bool
    """Such as `US_ITIN` or `KUNDE_1`."""
    is_in_a_sentence: bool

    @property
    def is_a_mask_in_a_turn(self) -> bool:
        return self.names_personal_data or (self.is_compound and self.is_in_a_sentence)


def masked_texts(turns: Sequence[str], system_prompts: Sequence[str]) -> set[str]:
    """Those of a log's distinct texts in which a value was masked."""
    labels = [each for text in _matching(turns, _LABEL) for each in _labels_in(text)]
    masks = [each for each in labels if each.is_a_mask_in_a_turn]
    # Once a masker is known to be at work, its other labels need not be known.
    brackets = {each.bracket for each in masks if each.names_personal_data}
    masks += [each for each in labels if each.is_in_a_sentence and each.bracket in brackets]

    # Instructions are full of blanks such as "Dear [NAME]", so more is asked of these.
    masks += [
        each
        for text in _matching(system_prompts, _LABEL)
        for each in _labels_in(text)
        if each.names_personal_data and each.bracket in {"<", *brackets}
    ]
    return {each.text for each in masks}.union(_matching([*turns, *system_prompts], _BLOTTED))


def _matching(texts: Sequence[str], pattern: str) -> Iterator[str]:
    return (texts[at] for at in matches(texts, pattern).arg_true())


def _labels_in(text: str) -> Iterator[_Label]:
    seen = set()
    for found in _LABELS.finditer(text):
        bracket, name = found[0][0], found[0][1:-1]
        before = text[max(found.start() - 3, 0) : found.start()]
        # Such as `${HOME}` or `List<URL>`.
        is_code = before[-1:] == "$" or (before[-1:].isascii() and before[-1:].isalnum())
        is_link = text.startswith("](", found.end() - 1)
        if is_code or is_link or name in seen:
            continue
        seen.add(name)
        parts = _NAME_PART.findall(name.lower())
        if _NOT_A_MASK.isdisjoint(parts) and f"{bracket}/{name}" not in text:
            yield _Label(
                text,
                bracket,
                names_personal_data=not _PERSONAL.isdisjoint(parts),
                is_compound="_" in name and name.isupper(),
                is_in_a_sentence=_AFTER_A_WORD.search(before) is not None,
            )
