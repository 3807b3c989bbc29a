"""The kinds of small edit that flip a meaning while an embedding hardly moves."""

import re
from collections import Counter
from typing import NamedTuple

from rapidfuzz.distance import Indel

from cachelint.text.values import without_thousands_marks
from cachelint.text.wording import words

_NUMBER = re.compile(r"(?:(?<![\w)])[-−])?\d+(?:[.,:/]\d+)*")
_UNITS = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen"
_TEENS = "fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety hundred"
_NUMBER_WORDS = dict(
    zip(
        f"{_UNITS} {_TEENS} {_TENS}".split(),
        map(str, [*range(20), *range(20, 101, 10)]),
        strict=True,
    )
)
_NEGATION = re.compile(
    r"\b(?:not|no|never|without|none|neither|nor|cannot|except|unable|non|sin|nunca|nicht|kein\w*"
    r"|ohne|pas|sans|jamais|não|sem|senza|не|без|değil|안|못)\b"
    r"|n['’]t\b|\b(?:do|does|did|is|was|ca|wo|has|have)nt\b|[不没无未别]|ない|ません|않|없",
    re.IGNORECASE,
)
_SYMBOL = re.compile(r"[+*/^<>=%$€£¥#&|×÷]|(?<= )-(?= )")
_NAME = re.compile(r"(?<=[^.?!:\"] )[A-ZÀ-ÞА-Я]\w+")


def numbers(text: str) -> list[str]:
    """In order, with sign and decimals. `1,000` is `1000`, and `two` is `2`."""
    spelled = re.sub(r"[A-Za-z]+", _as_digits, without_thousands_marks(text))
    return [re.sub(r"\.0+$", "", found.replace("−", "-")) for found in _NUMBER.findall(spelled)]


def _as_digits(word: re.Match[str]) -> str:
    return _NUMBER_WORDS.get(word[0].lower(), word[0])


def without_numbers(text: str) -> str:
    return _NUMBER.sub("0", text)


class Edit(NamedTuple):
    """How one short text differs from another."""

    removed: list[str]
    added: list[str]
    shared_words: float
    """Share of the words of both texts, whatever their order."""
    shared_in_order: float
    number_changed: bool
    """Each text has a number that the other lacks, or the same numbers in another order."""
    number_added: bool
    symbol_changed: bool
    negated: bool
    name_changed: bool
    name_added: bool

    @classmethod
    def between(cls, first: str, second: str) -> "Edit":
        ours, theirs = words(first.lower()), words(second.lower())
        removed, added = Counter(ours) - Counter(theirs), Counter(theirs) - Counter(ours)
        size = len(ours) + len(theirs) or 1
        our_numbers, their_numbers = numbers(first), numbers(second)
        lost, gained = set(our_numbers) - set(their_numbers), set(their_numbers) - set(our_numbers)
        moved = our_numbers != their_numbers and sorted(our_numbers) == sorted(their_numbers)
        names_lost = {name.lower() for name in _NAME.findall(first)} - set(theirs)
        names_gained = {name.lower() for name in _NAME.findall(second)} - set(ours)
        our_symbols, their_symbols = (Counter(_SYMBOL.findall(text)) for text in (first, second))
        return cls(
            list(removed.elements()),
            list(added.elements()),
            1 - (removed.total() + added.total()) / size,
            Indel.normalized_similarity(ours, theirs),
            bool(lost and gained) or moved,
            bool(lost) != bool(gained),
            bool(our_symbols - their_symbols and their_symbols - our_symbols),
            len(_NEGATION.findall(first)) % 2 != len(_NEGATION.findall(second)) % 2,
            bool(names_lost and names_gained),
            bool(names_lost) != bool(names_gained),
        )

    @property
    def flip(self) -> str | None:
        """What turned the meaning, if the texts are otherwise much the same."""
        if self.shared_words < 0.6 and len(self.removed) + len(self.added) > 3:
            return None
        if self.number_changed or self.symbol_changed:
            return "number"
        if self.negated:
            return "negation"
        if not (self.removed or self.added):
            return "order" if self.shared_in_order < 1 else None
        if self.name_changed:
            return "entity"
        return "word" if max(len(self.removed), len(self.added)) <= 2 else None
