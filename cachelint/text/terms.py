"""A text as a set of terms, and how much each term tells within a set of texts."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache

from cachelint.text.values import numbers_in
from cachelint.text.wording import UNSPACED

Terms = frozenset[str]

_STEM_LENGTH = 5
_CHARACTERS_READ = 4_000
_WORD = re.compile(rf"[^\W\d_{UNSPACED}]+")
_ASCII_WORD = re.compile("[a-z]+")
_UNSPACED_PAIR = re.compile(rf"(?=([{UNSPACED}]{{2}}))")


@lru_cache(maxsize=16_384)
def terms_of(text: str) -> Terms:
    """Word stems, whole numbers and, where a script marks no words, pairs of characters."""
    text = text[:_CHARACTERS_READ].lower()
    pattern = _ASCII_WORD if text.isascii() else _WORD
    terms = {word[:_STEM_LENGTH] for word in pattern.findall(text)} | numbers_in(text)
    return frozenset(terms if text.isascii() else terms.union(_UNSPACED_PAIR.findall(text)))


def stem_of(word: str) -> str:
    return word[:_STEM_LENGTH] if word.isalpha() else word


def is_number(term: str) -> bool:
    return any(map(str.isdigit, term))


class Rarity:
    """A term that many of the texts hold weighs little, and one that all hold next to nothing."""

    def __init__(self, texts: Sequence[Terms]) -> None:
        holders = Counter(term for terms in texts for term in terms)
        self._unseen = math.log(len(texts) + 1.5)
        self._weights = {term: self._unseen - math.log(count) for term, count in holders.items()}
        self._weight_of_text = lru_cache(maxsize=8_192)(self.weight)

    def weight(self, terms: Iterable[str]) -> float:
        return sum(self._weights.get(term, self._unseen) for term in terms)

    def overlap(self, one: Terms, other: Terms) -> float:
        """From 0 to 1: the weight that two texts share, over their mean weight."""
        shared = self.weight(one & other)
        return shared and 2 * shared / (self._weight_of_text(one) + self._weight_of_text(other))
