"""Texts that a logger cut at a limit. Their lengths give it away, whatever mark it left or none."""

import math
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate
from statistics import median
from typing import NamedTuple

from cachelint.text.wording import words

_SHORTEST_LIMIT = 40
_SHORTEST_LIMIT_OF_ONE_TEXT = 100
_CLOSING_MARKS = tuple(".?!:\"'`)]}>\n。？！”")
_CLOSING_NOTE = re.compile(r"\s*(?:\.\.\.|…|[\[<({（【](?!/)[^\[\]<>(){}\"\n]{1,60}[\]>)}）】])\Z")
_NOTE_ENDS = ("...", *"…]>)}）】")
_LONGEST_NOTE = 70
_NUMBER = re.compile(r"\d[\d,.]*")
_GAP = re.compile(r"[\s，。、]")

_WHOLE_CHARACTER = 4
"""How far the lengths spread if a cut keeps a character's bytes together, or drops a space."""
_WHOLE_WORD = 16
_NEARLY_AS_LONG = 0.65
"""Of the longest text. A limit in tokens spreads the lengths so far."""

_MOST = 0.75
_TIMES_AS_DENSE = 3
_TEXTS_READ = 40
_CHARACTERS_READ = 2_000
# The most that luck may explain. A log has one longest length, and thousands of others.
_CHANCE_AT_THE_LONGEST = 0.02
_CHANCE_NEAR_THE_LONGEST = 1e-4
_CHANCE_ELSEWHERE = 1e-6


def cut_at_a_limit(texts: Sequence[str]) -> set[str]:
    """`texts` are the distinct texts of one role in a log."""
    texts = [text for text in texts if len(text) >= _SHORTEST_LIMIT]
    if not texts:
        return set()
    in_characters = _Lengths(texts, list(map(len, texts)))
    measures = [in_characters]
    if not all(map(str.isascii, texts)):
        measures.append(_Lengths(texts, list(map(size_in_bytes, texts))))

    exact = {text for lengths in measures for pile in lengths.piles(1) for text in pile}
    cut = exact.union(_cut_among_the_longest(texts, in_characters.longest))
    for lengths in measures:
        cut.update(*lengths.piles(_WHOLE_CHARACTER))
    in_words = _Lengths(texts, [text.count(" ") + 1 for text in texts])
    # Made-up test traffic has one number of words throughout.
    by_words = (pile for pile in in_words.piles(1, is_exact=False) if len(pile) < len(texts))
    for pile in (*in_characters.piles(_WHOLE_WORD), *by_words):
        # A loose measure sees an exact limit too, and would add the whole texts near it.
        if sum(text in exact for text in pile) < _MOST * len(pile):
            cut.update(pile)
    return cut


def size_in_bytes(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode(errors="replace"))


class _Span(NamedTuple):
    """The lengths from `last - width + 1` to `last`."""

    last: int
    width: int


class _Lengths:
    """The lengths of some texts, in one unit."""

    def __init__(self, texts: Sequence[str], lengths: list[int]) -> None:
        self._texts = texts
        self._lengths = lengths
        counts = Counter(lengths)
        self._distinct = sorted(counts)
        self._totals = [0, *accumulate(counts[length] for length in self._distinct)]
        self.longest = self._distinct[-1]

    def piles(self, width: int, is_exact: bool = True) -> Iterator[list[str]]:
        """Differently worded texts that stop within `width` of each other, too many for luck."""
        is_exact = is_exact and width == 1
        spans = [_Span(last, width) for last in self._distinct]
        spans = [
            span
            for span in spans
            if self._chance(span, span.last / 2) < self._most_chance(span, is_exact)
        ]
        for span, pile in self._texts_in(spans).items():
            sample = sorted(pile)[:: math.ceil(len(pile) / _TEXTS_READ)]
            # A template adds length but no variety, so only the rest can spread the lengths.
            own_share = _own_share(sample)
            if not is_exact and own_share * median(map(len, sample)) < _SHORTEST_LIMIT:
                continue  # A few short slots add up to nearly the same length by themselves.
            chance = self._chance(span, span.last * own_share / 2)
            if 2 * sum(map(breaks_off, sample)) > len(sample):
                is_limit = chance < self._most_chance(span, is_exact)
            else:  # The cut may be in the middle.
                is_limit = is_exact and chance < _CHANCE_ELSEWHERE
            if is_limit and _are_laid_out_differently(sample):
                yield pile + self._before_a_long_word(span)

    def _before_a_long_word(self, span: _Span) -> list[str]:
        """A cut between words leaves these shorter than the rest."""
        if span.width < _WHOLE_WORD:
            return []
        below = _Span(span.last - span.width, span.width)
        return list(filter(breaks_off, self._texts_in([below])[below]))

    def _most_chance(self, span: _Span, is_exact: bool) -> float:
        if span.last < self.longest:
            return _CHANCE_ELSEWHERE
        return _CHANCE_AT_THE_LONGEST if is_exact else _CHANCE_NEAR_THE_LONGEST

    def _chance(self, span: _Span, reach: float) -> float:
        """That so many texts fall in the span by luck, going by those within `reach` of it."""
        last, width = span
        start = last - width
        inside = self._count(start, last)
        if inside < 2 or reach < 2 * width:
            return 1
        beside = max(self._count(start - width, start), self._count(last, last + width))
        around = max(self._count(start - reach, start), self._count(last, last + reach))
        expected = (around + 1) * width / reach
        if inside < _TIMES_AS_DENSE * max(beside, expected):
            return 1
        if width == _WHOLE_WORD and not self._ends_sharply(span):
            return 1
        others = inside - 1  # By Poisson's law, since the first had to fall somewhere.
        return math.exp(others * math.log(expected) - expected - math.lgamma(others + 1))

    def _ends_sharply(self, span: _Span) -> bool:
        """Texts crowd against a limit. Those that are merely of a kind thin out on both sides."""
        last, half = span.last, span.width / 2
        upper = self._count(last - half, last)
        lower, above = self._count(last - span.width, last - half), self._count(last, last + half)
        return upper >= _TIMES_AS_DENSE * (lower + above)

    def _count(self, above: float, up_to: float) -> int:
        totals, distinct = self._totals, self._distinct
        return totals[bisect_right(distinct, up_to)] - totals[bisect_right(distinct, above)]

    def _texts_in(self, spans: list[_Span]) -> dict[_Span, list[str]]:
        if not spans:
            return {}
        found: dict[int, list[str]] = {
            last - back: [] for last, width in spans for back in range(width)
        }
        for text, length in zip(self._texts, self._lengths, strict=True):
            if length in found:
                found[length].append(text)
        return {
            span: [text for back in range(span.width) for text in found[span.last - back]]
            for span in spans
        }


def _own_share(texts: list[str]) -> float:
    """How much of these texts is in words that most of the others lack. An id is no word."""
    worded = [words(text[-_CHARACTERS_READ:]) for text in texts]
    holders = Counter(word for each in worded for word in set(each))
    everything = [word for each in worded for word in each]
    own = (word for word in everything if word.isalpha() and 2 * holders[word] <= len(texts))
    return sum(map(len, own)) / max(sum(map(len, everything)), 1)


def _are_laid_out_differently(texts: list[str]) -> bool:
    """A template with codes of a fixed length has its spaces in the same places every time."""
    layouts = {tuple(map(len, _GAP.split(text[-_CHARACTERS_READ:]))) for text in texts}
    return len(layouts) >= max(2, len(texts) / 4)


def _cut_among_the_longest(texts: Sequence[str], longest: int) -> Iterator[str]:
    """What needs no pile: a round length, or one closing note on all the longest texts."""
    long = [text for text in texts if len(text) >= _NEARLY_AS_LONG * longest]
    the_longest = [text for text in long if len(text) == longest]
    yield from filter(_ends_at_a_limit, the_longest)

    note = _note_without_numbers(min(the_longest))
    if not note or longest < _SHORTEST_LIMIT_OF_ONE_TEXT:
        return
    noted = [text for text in texts if _note_without_numbers(text) == note]
    long_noted = [text for text in noted if len(text) >= _NEARLY_AS_LONG * longest]
    # A template's last words are on its short texts too, and come after a finished sentence.
    is_on_long_texts_only = len(long_noted) >= _MOST * len(noted)
    unfinished = sum(breaks_off(text.removesuffix(_closing_note(text))) for text in long_noted)
    if is_on_long_texts_only and unfinished >= max(3, len(long_noted) / 2):
        yield from noted


def _ends_at_a_limit(text: str) -> bool:
    """Of a log's longest text: does it break off, at a length that someone might have set?"""
    note = _closing_note(text)
    kept = text.removesuffix(note)
    if note.endswith(("...", "…")):
        is_round = len(text) % 10 == 0 or len(kept) % 10 == 0
        return len(kept) >= _SHORTEST_LIMIT_OF_ONE_TEXT or (is_round and len(text) >= 50)
    # A cut after a space leaves that space before the note.
    sizes = {len(text), len(kept), len(text) - len(note.lstrip()), size_in_bytes(kept)}
    return not kept.endswith(_CLOSING_MARKS) and any(map(_is_round, sizes))


def _is_round(size: int) -> bool:
    is_round = size % 50 == 0 or size % 128 == 0 or (size + 1) % 256 == 0
    return is_round and size >= _SHORTEST_LIMIT_OF_ONE_TEXT


def _closing_note(text: str) -> str:
    """An ellipsis or a few words in brackets, whatever they say."""
    found = text.endswith(_NOTE_ENDS) and _CLOSING_NOTE.search(text[-_LONGEST_NOTE:])
    return found[0] if found else ""


def _note_without_numbers(text: str) -> str:
    note = _closing_note(text)
    return note and _NUMBER.sub("", note).strip()


def breaks_off(text: str) -> bool:
    """Does it end in mid-sentence, or in what may be a logger's mark?"""
    is_an_arrow = text.endswith(("->", "=>", " >>"))
    return is_an_arrow or not text.endswith(_CLOSING_MARKS) or bool(_closing_note(text))
