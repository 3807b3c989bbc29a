"""The constant text that a set of texts share: a prefix, inner phrases and a suffix."""

import re
from collections.abc import Iterator
from functools import lru_cache

from cachelint.templates.scaffold import Scaffold
from cachelint.text.values import is_time
from cachelint.text.wording import UNSPACED, shared_start

_ANCHOR_LENGTH = 20
_SHORTEST_PHRASE_BYTES = 8
_SHORT_TEXT = 600
_NEAR_THE_START = 60
_UNIQUE_SHARE = 0.8
_MANY_TEXTS = 20
_MOST_WORDS_IN_A_SLOT = 7
_LONG_REST = 40
_LONGEST_TIME = 18
_DIGITS = re.compile(r"\d+")
_LONG_WORD = re.compile(r"\S{4,}")
_MARK_AND_WORD = re.compile(r"[\"»”」)\]] ?\w+|\w+ ?[\"«“「(\[]")
_SET_OFF = re.compile(r"[\"«»“”「」()\[\]|]|\n\w")
_BREAK = re.compile(r"[.?!:] |[。？！：]|:?\n+")
_LABEL = re.compile(r"\w{1,20}[:：]$")
_TAG = re.compile(r"</?[\w|-]{1,30}>|\[/?[A-Z_]{2,20}\]|^#{1,4} .{1,30}$|^[-=`\"']{3,}$", re.M)
_CUT_WORD = re.compile(rf"^[^\W{UNSPACED}]+")
# The year and month of a date are part of its value, though one log has no others.
_FIGURES_AT_THE_END = re.compile(r"(?<![^\s(\[\"'=>])(?:\S{0,12}\d[-/:.T, ]+){1,4}$")
_FIGURES_AT_THE_START = re.compile(r"^(?:[-/:.T, ]+\d+)+")
_FIGURES_READ = 60


def shared_phrases(texts: list[str]) -> list[str]:
    """The first and the last may be empty."""
    prefix = _worthwhile(_shared_start(texts).rstrip())
    rests = [text[len(prefix) :] for text in texts]
    suffix = _worthwhile(_shared_end(rests).lstrip())
    inner = _inner_phrases([rest[: len(rest) - len(suffix)] for rest in rests])
    return _with_line_ends(_without_what_recurs([prefix, *inner, suffix], texts), texts)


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
    best = ""
    for seed in sorted(_seeds(min(texts, key=len))):
        if seed not in best and all(seed in text for text in texts):
            best = max(best, _phrase_around(seed, texts), key=len)
    if not best:
        return []
    sides = [text.partition(best) for text in texts]
    before, after = ([side[index] for side in sides] for index in (0, 2))
    return [*_inner_phrases(before), best, *_inner_phrases(after)]


def _seeds(text: str) -> set[str]:
    """Where a phrase may be. In a long text, slots are looked for near its ends."""
    half = _SHORT_TEXT // 2
    ends = text if len(text) <= _SHORT_TEXT else f"{text[:half]} {text[-half:]}"
    return {":", "：", *anchors(text), *_LONG_WORD.findall(ends), *_MARK_AND_WORD.findall(ends)}


def _phrase_around(seed: str, texts: list[str]) -> str:
    """What recurs within a text, as a speaker's name does, is no part of the template."""
    is_label = len(seed) == 1 and all(text.find(seed) < _NEAR_THE_START for text in texts)
    once = [text for text in texts if is_label or text.count(seed) == 1]
    if len(once) < _UNIQUE_SHARE * len(texts):
        return ""
    sides = [text.partition(seed) for text in once]
    start = _shared_end([before + seed for before, _, _ in sides])
    grown = _shared_start([start + after for _, _, after in sides])
    phrase = grown.strip()
    if not all(phrase in text for text in texts) or _is_part_of_a_time(grown, once[0]):
        return ""
    if all(_recurs(line, texts, 2) for line in phrase.split("\n") if line.strip()):
        return ""
    # A few letters that many texts share are no chance, if a mark or a line break is among them.
    is_set_off = len(texts) >= _MANY_TEXTS and _SET_OFF.search(grown) and len(phrase) > 1
    return phrase if is_set_off else _worthwhile(phrase)


def _is_part_of_a_time(shared: str, text: str) -> bool:
    start = text.find(shared)
    before, after = text[:start], text[start + len(shared) :]
    if len(shared) > _LONGEST_TIME or not (before[-1:].isdigit() and after[:1].isdigit()):
        return False
    return "\n" not in shared and is_time(before[-4:] + shared + after[:5])


def _without_what_recurs(phrases: list[str], texts: list[str]) -> list[str]:
    """Each document of a list starts and ends alike. The first and the last are no exception."""
    lines = [phrase.split("\n") for phrase in phrases]
    for number, gap in enumerate(_gaps(phrases, texts)):
        values = [value.strip() for value in gap if value.strip()]
        before, after = lines[number], lines[number + 1]
        while before and _recurs(f"\n{before[-1]}", values, 1):
            before.pop()
        while after and _recurs(f"{after[0]}\n", values, 1):
            after.pop(0)
    prefix, *inner, suffix = ("\n".join(each) for each in lines)
    return [prefix.rstrip(), *filter(None, map(str.strip, inner)), suffix.lstrip()]


def _with_line_ends(phrases: list[str], texts: list[str]) -> list[str]:
    """A slot may end its line, with nothing but a line break before the documents."""
    found = list(phrases)
    for number, gap in reversed(list(enumerate(_gaps(phrases, texts)))):
        splits = [value.partition("\n") for value in gap]
        is_value = all(0 < len(line.split()) <= _MOST_WORDS_IN_A_SLOT for line, _, _ in splits)
        if phrases[number] and is_value and all(len(rest) > _LONG_REST for _, _, rest in splits):
            found.insert(number + 1, "\n")
    return found


def _gaps(phrases: list[str], texts: list[str]) -> list[tuple[str, ...]]:
    """For each gap between the phrases, what the texts hold there."""
    scaffold = Scaffold.of(phrases)
    return list(zip(*(cut.gaps for text in texts if (cut := scaffold.cut(text))), strict=True))


@lru_cache(maxsize=256)
def _without_digits(text: str) -> str:
    return _DIGITS.sub("0", text)


def _recurs(piece: str, texts: list[str], times: int) -> bool:
    """Do most of the texts hold it that often? `Source 1` and `Source 2` are one piece."""
    plain = _without_digits(piece)
    holding = sum(_without_digits(text).count(plain) >= times for text in texts)
    return bool(piece.strip()) and holding > len(texts) / 2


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
