"""The constant text that a set of texts share: a prefix, inner phrases and a suffix."""

import re
from collections.abc import Iterator

from cachelint.templates.scaffold import Scaffold
from cachelint.text.wording import UNSPACED, shared_start

_ANCHOR_LENGTH = 20
_SHORTEST_PHRASE_BYTES = 8
_SHORT_TEXT = 600
_NEAR_THE_START = 60
_BREAK = re.compile(r"[.?!:] |[。？！：]|:?\n+")
_LABEL = re.compile(r"\w{1,20}[:：]$")
_TAG = re.compile(r"</?[\w|-]{1,30}>|\[/?[A-Z_]{2,20}\]|^#{1,4} .{1,30}$|^[-=`\"']{3,}$", re.M)
_CUT_WORD = re.compile(rf"^[^\W{UNSPACED}]+")
# The year and month of a date are part of its value, though one log has no others.
_FIGURES_AT_THE_END = re.compile(r"(?<![^\s(\[\"'=>])(?:\S{0,12}\d[-/:T, ]+){1,4}$")
_FIGURES_AT_THE_START = re.compile(r"^(?:[-/:T, ]+\d+)+")
_FIGURES_READ = 60


def shared_phrases(texts: list[str]) -> list[str]:
    """The first and the last may be empty."""
    prefix = _worthwhile(_shared_start(texts).rstrip())
    rests = [text[len(prefix) :] for text in texts]
    suffix = _worthwhile(_shared_end(rests).lstrip())
    inner = _inner_phrases([rest[: len(rest) - len(suffix)] for rest in rests])
    return _without_what_recurs([prefix, *inner, suffix], texts)


def anchors(text: str) -> Iterator[str]:
    """Short stretches that two texts from one template are likely to share."""
    yield from (text[:length] for length in (_ANCHOR_LENGTH, 60, 200))
    yield text[-_ANCHOR_LENGTH:]
    yield from _TAG.findall(text)
    for match in _BREAK.finditer(text):
        if len(after := text[match.end() : match.end() + _ANCHOR_LENGTH]) == _ANCHOR_LENGTH:
            yield after
        end = match.start() + 1
        if text[end - 1] in ":：" and (label := _LABEL.search(text[max(0, end - 21) : end])):
            yield label[0]


def is_markup(phrase: str) -> bool:
    """Does it end in a label, or hold a tag or a heading? People seldom type those alike."""
    return phrase.endswith((":", "：")) or _TAG.search(phrase) is not None


def size_of(phrases: list[str]) -> int:
    """In bytes, which weighs a Chinese character about like the syllable it is."""
    return sum(len(phrase.encode()) for phrase in phrases)


def _inner_phrases(texts: list[str]) -> list[str]:
    shortest = min(texts, key=len)
    seeds = {":", "：", *anchors(shortest)}
    if len(shortest) <= _SHORT_TEXT:
        seeds.update(word for word in shortest.split() if len(word) > 3)
    best = ""
    for seed in sorted(seeds):
        if seed in best or not all(_marks_a_place(seed, text) for text in texts):
            continue
        sides = [text.partition(seed) for text in texts]
        start = _shared_end([before + seed for before, _, _ in sides])
        grown = _shared_start([start + after for _, _, after in sides])
        phrase = _worthwhile(grown.strip())
        if sum(text.count(phrase) > 1 for text in texts) <= len(texts) / 2:
            best = max(best, phrase, key=len)
    if not best:
        return []
    sides = [text.partition(best) for text in texts]
    before, after = ([side[index] for side in sides] for index in (0, 2))
    return [*_inner_phrases(before), best, *_inner_phrases(after)]


def _marks_a_place(seed: str, text: str) -> bool:
    """What recurs within a text, as a speaker's name does, is no part of the template."""
    at = text.find(seed)
    return at >= 0 and ((len(seed) == 1 and at < _NEAR_THE_START) or text.find(seed, at + 1) < 0)


def _without_what_recurs(phrases: list[str], texts: list[str]) -> list[str]:
    """Each document of a list starts and ends alike. The first and the last are no exception."""
    scaffold = Scaffold.of(phrases)
    cuts = [cut.gaps for text in texts if (cut := scaffold.cut(text))]
    phrases = list(phrases)
    for number, values in enumerate(zip(*cuts, strict=True)):
        opening, _, line = phrases[number].rpartition("\n")
        if _most_hold(f"\n{line}", values):
            phrases[number] = opening.rstrip()
        line, _, closing = phrases[number + 1].partition("\n")
        if _most_hold(f"{line}\n", values):
            phrases[number + 1] = closing.lstrip()
    prefix, *inner, suffix = phrases
    return [prefix, *filter(None, inner), suffix]


def _most_hold(piece: str, values: tuple[str, ...]) -> bool:
    filled = [value.strip() for value in values if value.strip()]
    return bool(piece.strip()) and sum(piece in value for value in filled) > len(filled) / 2


def _shared_start(texts: list[str]) -> str:
    """Without the head of a word, or of a date, whose end varies."""
    shared = _whole_words([text[::-1] for text in texts])[::-1]
    if all(text[len(shared) :][:1].isdigit() for text in texts):
        tail = shared[-_FIGURES_READ:]
        return shared.removesuffix(tail) + _FIGURES_AT_THE_END.sub("", tail)
    return shared


def _shared_end(texts: list[str]) -> str:
    shared = _whole_words(texts)
    if all(text[: len(text) - len(shared)][-1:].isdigit() for text in texts):
        return _FIGURES_AT_THE_START.sub("", shared)
    return shared


def _whole_words(texts: list[str]) -> str:
    """The longest end that all share, without the tail of a word whose start varies."""
    shared = shared_start(*(text[::-1] for text in texts))[::-1]
    splits_a_word = any(_CUT_WORD.match(text[: len(text) - len(shared)][-1:]) for text in texts)
    return _CUT_WORD.sub("", shared) if splits_a_word else shared


def _worthwhile(phrase: str) -> str:
    return phrase if size_of([phrase]) >= _SHORTEST_PHRASE_BYTES or is_markup(phrase) else ""
