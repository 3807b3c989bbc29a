"""The constant text of a template: before, between and after its gaps.

A scaffold holds hashes only, so that a policy that keeps one can be committed.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from xxhash import xxh3_64_hexdigest

_HEAD_LENGTH = 24


def _hash(text: str) -> str:
    return xxh3_64_hexdigest(text.encode())


class Phrase(NamedTuple):
    length: int
    initial: str
    digest: str

    @classmethod
    def of(cls, text: str) -> "Phrase":
        return cls(len(text), text[:1], _hash(text))

    def is_at(self, text: str, start: int) -> bool:
        return start >= 0 and _hash(text[start : start + self.length]) == self.digest

    def find(self, text: str, start: int, end: int) -> int:
        stop = end - self.length + 1
        while start < stop and (start := text.find(self.initial, start, stop)) >= 0:
            if self.is_at(text, start):
                return start
            start += 1
        return -1


def scaffold_id(phrases: Iterable[Phrase]) -> str:
    return _hash("".join(phrase.digest for phrase in phrases))


class Cut(NamedTuple):
    """A text without its scaffold. With the scaffold, it gives the text back."""

    gaps: tuple[str, ...]
    """One more than there are inner phrases."""
    missing: tuple[int, ...] = ()
    """Which of the scaffold's phrases this text lacks."""


class Scaffold(NamedTuple):
    phrases: tuple[Phrase, ...]
    """The prefix, any inner phrases, and the suffix. The first and the last may be empty."""
    head: str
    """A hash of how the prefix starts, to look the scaffold up by."""
    id: str
    """It does not depend on white space, so that a workload keeps its name."""

    @classmethod
    def of(cls, phrases: list[str]) -> "Scaffold":
        head = _hash(phrases[0][:_HEAD_LENGTH]) if len(phrases[0]) >= _HEAD_LENGTH else ""
        folded = (Phrase.of(" ".join(phrase.split())) for phrase in phrases)
        return cls(tuple(map(Phrase.of, phrases)), head, scaffold_id(folded))

    @property
    def length(self) -> int:
        return sum(phrase.length for phrase in self.phrases)

    def cut(self, text: str) -> Cut | None:
        """Take the phrases out of `text`. It may lack a few short ones, but not the bulk."""
        prefix, *inner, suffix = self.phrases
        start, end, missing = 0, len(text), []
        if prefix.is_at(text, 0):
            start = prefix.length
        elif self.head:
            return None
        else:
            missing.append(0)
        if end - suffix.length >= start and suffix.is_at(text, end - suffix.length):
            end -= suffix.length
        else:
            missing.append(len(inner) + 1)
        gaps = []
        for number, phrase in enumerate(inner, 1):
            at = phrase.find(text, start, end)
            gaps.append(text[start:at] if at >= 0 else "")
            if at < 0:
                missing.append(number)
            else:
                start = at + phrase.length
        if sum(self.phrases[number].length for number in missing) > self.length / 10:
            return None
        return Cut((*gaps, text[start:end]), tuple(missing))


class ScaffoldIndex:
    """Finds the longest scaffold that fits a text."""

    def __init__(self, scaffolds: Iterable[Scaffold]) -> None:
        self.scaffolds = sorted(set(scaffolds), key=lambda each: (-each.length, each))
        self._by_head = defaultdict(list)
        for scaffold in self.scaffolds:
            self._by_head[scaffold.head].append(scaffold)

    def cut(self, text: str) -> tuple[Scaffold | None, Cut]:
        best: tuple[Scaffold | None, Cut] = None, Cut((text,))
        if not self.scaffolds:
            return best
        for head in (_hash(text[:_HEAD_LENGTH]), ""):
            for scaffold in self._by_head.get(head, ()):
                if best[0] is not None and best[0].length >= scaffold.length:
                    break
                if cut := scaffold.cut(text):
                    best = scaffold, cut
        return best
