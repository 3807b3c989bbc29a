"""Two texts, with the words that differ marked."""

import re
from typing import NamedTuple

from rapidfuzz.distance import Indel, Postfix, Prefix

from cachelint.text.wording import UNSPACED

_PUNCTUATION = r"!-/:-@\[-^`{-~¡«»¿،؟।\u2010-\u205e\u3001-\u303f\uff01-\uff0f\uff1a-\uff1f"
_LETTER = rf"[^\s{_PUNCTUATION}{UNSPACED}]"
_KINDS_OF_WORD = (
    r"<[a-z-]+-\d+>",  # The stand-in for a masked value.
    r"[\uac00-\ud7af]+",  # Korean puts spaces between its words.
    rf"{_LETTER}+(?:['’.,:/@-]{_LETTER}+)*",  # With "don't", "1,250.00" and "2026-03-02" whole.
    r"\S[\u0e31\u0e34-\u0e3a\u0e47-\u0e4e]*",  # Any other character; in Thai, with its accents.
)
_WORD = re.compile(rf"\s*(?:{'|'.join(_KINDS_OF_WORD)})\s*")
# Fewer shared words in a row than this may be chance: "of the".
_SHORTEST_PHRASE = 3
_LEAST_SHARED = 1 / 3
# Aligning two texts takes memory in proportion to the product of their lengths.
_MOST_WORDS_ALIGNED = 20_000


class Stretch(NamedTuple):
    text: str
    changed: bool = False


class MarkedTexts(NamedTuple):
    """Joining the stretches of a text gives it back."""

    first: list[Stretch]
    second: list[Stretch]
    unrelated: bool = False
    """They share too little for marks to help, so each is one unmarked stretch."""


class _Match(NamedTuple):
    first: int
    second: int
    size: int


def split_words(text: str) -> list[str]:
    """Words and punctuation marks, each with the white space around it."""
    return _WORD.findall(text) if text.strip() else []


def mark_words(first: str, second: str) -> MarkedTexts:
    ours, theirs = split_words(first), split_words(second)
    matches = _without_chance_matches(
        _matches([word.strip() for word in ours], [word.strip() for word in theirs]),
        _Match(len(ours), len(theirs), 0),
    )
    shared = sum(_count_words(ours[each.first : each.first + each.size]) for each in matches)
    shorter, longer = sorted([_count_words(ours), _count_words(theirs)])
    if longer > _SHORTEST_PHRASE and shared < _LEAST_SHARED * shorter:
        return MarkedTexts([Stretch(first)], [Stretch(second)], unrelated=True)
    return MarkedTexts(
        _stretches(ours, [(each.first, each.size) for each in matches]),
        _stretches(theirs, [(each.second, each.size) for each in matches]),
    )


def _count_words(words: list[str]) -> int:
    return sum(any(map(str.isalnum, word)) for word in words)


def _matches(ours: list[str], theirs: list[str]) -> list[_Match]:
    start = Prefix.similarity(ours, theirs)
    end = Postfix.similarity(ours[start:], theirs[start:])
    our_middle = ours[start : len(ours) - end][:_MOST_WORDS_ALIGNED]
    their_middle = theirs[start : len(theirs) - end][:_MOST_WORDS_ALIGNED]
    blocks = Indel.opcodes(our_middle, their_middle).as_matching_blocks()
    matches = [
        _Match(0, 0, start),
        *(_Match(start + block.a, start + block.b, block.size) for block in blocks),
        _Match(len(ours) - end, len(theirs) - end, end),
    ]
    return [match for match in matches if match.size]


def _without_chance_matches(matches: list[_Match], end: _Match) -> list[_Match]:
    """Between two shared phrases, single shared words count only if much of the text is such."""
    kept: list[_Match] = []
    phrase = _Match(0, 0, 0)
    single_words: list[_Match] = []
    for match in [*matches, end]:
        is_at_an_edge = 0 in (_words_between(_Match(0, 0, 0), match), _words_between(match, end))
        if match.size < _SHORTEST_PHRASE and not is_at_an_edge:
            single_words.append(match)
            continue
        shared = sum(each.size for each in single_words)
        if shared >= _LEAST_SHARED * _words_between(phrase, match):
            kept += single_words
        kept.append(match)
        phrase, single_words = match, []
    return kept[:-1]


def _words_between(earlier: _Match, later: _Match) -> int:
    return max(later.first - earlier.first, later.second - earlier.second) - earlier.size


def _stretches(words: list[str], shared: list[tuple[int, int]]) -> list[Stretch]:
    stretches: list[Stretch] = []
    done = 0
    for start, size in [*shared, (len(words), 0)]:
        changed, same = "".join(words[done:start]), "".join(words[start : start + size])
        if changed:
            stretches.append(Stretch(changed, changed=True))
        elif stretches:  # Only the other text has words here.
            same = stretches.pop().text + same
        if same:
            stretches.append(Stretch(same))
        done = start + size
    return stretches
