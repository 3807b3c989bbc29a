"""How much wording two texts share, in any script and with no model."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise

from rapidfuzz.distance import Prefix

# Scripts that put no space between words, or (Hangul) glue endings onto them.
UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff"
)
# To `re`, the vowel signs of Indic scripts are not letters.
_LETTER = r"[\w\u0300-\u036f\u0900-\u0963\u0966-\u0dff]"
_WORD = re.compile(rf"[{UNSPACED}]|(?:(?![{UNSPACED}]){_LETTER})+")
_RUN = re.compile(rf"([{UNSPACED}]+)|((?:(?![{UNSPACED}]){_LETTER})+)")
_ASCII_WORD = re.compile(r"\w+", re.ASCII)
UNRELATED_BELOW = 0.15
"""A similarity that few paraphrases fall below, and few unrelated texts reach."""

_STEM_LENGTH = 5
_KEY_WORD_WEIGHT = 2.5
_SHORT_TEXT_TERMS = 30
# Past this, texts on one subject and texts on two share about as much.
_CHARACTERS_READ = 4_000


def words(text: str) -> list[str]:
    """Words, in their own case. In an unspaced script, each character is one."""
    return (_ASCII_WORD if text.isascii() else _WORD).findall(text)


def shared_start(*texts: str) -> str:
    first = min(texts)
    return first[: Prefix.similarity(first, max(texts))]


def terms(text: str) -> Counter[str]:
    """Word stems, or pairs of characters where a script marks no words."""
    if len(text) > _CHARACTERS_READ:
        text = f"{text[: _CHARACTERS_READ // 2]} {text[-_CHARACTERS_READ // 2 :]}"
    if text.isascii():
        return Counter([word[:_STEM_LENGTH] for word in _ASCII_WORD.findall(text.lower())])
    found: Counter[str] = Counter()
    for unspaced, word in _RUN.findall(unicodedata.normalize("NFKC", text).casefold()):
        if word:
            found[word[:_STEM_LENGTH]] += 1
        else:
            found.update(unspaced)
            found.update(map("".join, pairwise(unspaced)))
    return found


class Vocabulary:
    """TF-IDF over a set of texts, so that what they all contain counts for little."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._terms = {text: terms(text) for text in set(texts)}
        frequency = Counter(term for found in self._terms.values() for term in found)
        total = len(self._terms) + 2
        self._rarity = {term: math.log(total / count) for term, count in frequency.items()}
        self._unseen = math.log(total)
        self._vectors: dict[str, dict[str, float]] = {}

    def similarity(self, first: str, second: str) -> float:
        if first == second:
            return 1.0
        ours, theirs = self._vector(first), self._vector(second)
        return sum(ours[term] * theirs[term] for term in sorted(ours.keys() & theirs.keys()))

    def _vector(self, text: str) -> dict[str, float]:
        if text not in self._vectors:
            found = self._terms.get(text) or terms(text)
            # Where all texts paraphrase one question, its key words are common too. So in a
            # short text, a word too long to be mere grammar always keeps some weight.
            floor = _KEY_WORD_WEIGHT if len(found) <= _SHORT_TEXT_TERMS else 0
            weights = {
                term: (1 + math.log(count))
                * max(self._rarity.get(term, self._unseen), floor * (len(term.encode()) > 3))
                for term, count in found.items()
            }
            length = math.hypot(*weights.values())
            self._vectors[text] = {term: weight / length for term, weight in weights.items()}
        return self._vectors[text]
