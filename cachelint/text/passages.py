"""What differs between two texts, with enough around it for a small model to read."""

import re
from typing import NamedTuple

from rapidfuzz.distance import Indel, Postfix, Prefix

from cachelint.text.wording import UNSPACED

MAX_PASSAGES = 3
_MAX_WORDS = 90
_MOST_COMPARISONS = 10_000**2
# Shared sentences give a difference its meaning, but too many of them drown it.
_CONTEXT_WORDS = 12
_WORDS_AROUND_AN_EDIT = 15
_SENTENCE_BREAK = re.compile(r"(?<=[.?!:] )|(?<=[。？！：\n])")
_PIECE = re.compile(rf"[{UNSPACED}]{{1,2}}\s*|[^\s{UNSPACED}]{{1,24}}\s*")


class Passages(NamedTuple):
    pairs: list[tuple[str, str]]
    complete: bool
    """False if some of the difference did not fit. Then the texts cannot be called the same."""


def pieces(text: str) -> list[str]:
    """Words with the space that follows them, so that joining them gives the text back."""
    return _PIECE.findall(text)


def differing_passages(first: str, second: str) -> Passages:
    ours, theirs = _sentences(first), _sentences(second)
    edits = _edits([each.strip() for each in ours], [each.strip() for each in theirs], 0)
    if max(len(pieces(first)), len(pieces(second))) <= _MAX_WORDS and edits:
        edits = [(edits[0][0], edits[-1][1], edits[0][2], edits[-1][3])]
    pairs = []
    for start, end, other_start, other_end in edits:
        # A sentence that only one text has means nothing without its neighbour.
        alone = start == end or other_start == other_end
        before = _context(ours[:start][::-1], alone, leading=True)
        after = _context(ours[end:], alone and not before, leading=False)
        pairs += _fitted(
            "".join(ours[start - before : end + after]),
            "".join(theirs[other_start - before : other_end + after]),
        )
    pairs.sort(key=lambda pair: -len(pair[0] + pair[1]))
    cut = [(_cut(one), _cut(other)) for one, other in pairs[:MAX_PASSAGES]]
    return Passages(cut, cut == [(one.strip(), other.strip()) for one, other in pairs])


def _sentences(text: str) -> list[str]:
    return [sentence for sentence in _SENTENCE_BREAK.split(text) if sentence]


def _edits(ours: list[str], theirs: list[str], gap: int) -> list[tuple[int, int, int, int]]:
    """The stretches that differ. Two with at most `gap` equal items between them are one."""
    if len(ours) * len(theirs) > _MOST_COMPARISONS:
        return _between_equal_ends(ours, theirs)
    edits: list[tuple[int, int, int, int]] = []
    for tag, start, end, other_start, other_end in Indel.opcodes(ours, theirs).as_list():
        if tag == "equal":
            continue
        if edits and start - edits[-1][1] <= gap:
            start, _, other_start, _ = edits.pop()
        edits.append((start, end, other_start, other_end))
    return edits


def _between_equal_ends(ours: list[str], theirs: list[str]) -> list[tuple[int, int, int, int]]:
    """For texts too long to align: all that differs, as one stretch."""
    start = Prefix.similarity(ours, theirs)
    tail = Postfix.similarity(ours[start:], theirs[start:])
    return [] if ours == theirs else [(start, len(ours) - tail, start, len(theirs) - tail)]


def _context(sentences: list[str], at_least_one: bool, leading: bool) -> int:
    """How many of the neighbouring sentences to keep. A label or a line break ends them."""
    budget = _CONTEXT_WORDS
    for count, sentence in enumerate(sentences):
        budget -= len(pieces(sentence))
        is_border = sentence.rstrip(" ").endswith((":", "：", "\n") if leading else (":", "："))
        if (budget < 0 or is_border) and (count or not at_least_one):
            return count
    return len(sentences)


def _fitted(first: str, second: str) -> list[tuple[str, str]]:
    """Narrow a passage that is too long down to its edits."""
    ours, theirs = pieces(first), pieces(second)
    if max(len(ours), len(theirs)) <= _MAX_WORDS:
        return [(first, second)]
    around = _WORDS_AROUND_AN_EDIT
    return [
        (
            "".join(ours[max(0, start - around) : end + around]),
            "".join(theirs[max(0, other_start - around) : other_end + around]),
        )
        for start, end, other_start, other_end in _edits(ours, theirs, 2 * around)
    ]


def _cut(text: str) -> str:
    return "".join(pieces(text)[:_MAX_WORDS]).strip()
