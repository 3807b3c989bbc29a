"""Find the families among a set of texts, and the constant text of each.

Texts that share an anchor (their start, their end, the start of a sentence or a label) are a
candidate family. It stands if enough of them share enough text. A mistake here costs hits and
never correctness, since constant text is still compared.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from cachelint.templates.scaffold import Scaffold, ScaffoldIndex
from cachelint.text.wording import UNSPACED, shared_start

Test = Callable[[list[str], int, int], bool]
"""Given a candidate's phrases, its members and the number of texts: is it a template?"""

_ANCHOR_LENGTH = 20
_MIN_MEMBERS = 3
_MEMBERS_ALIGNED = 40
_MAX_DEPTH = 3
_MIN_PHRASE_BYTES = 8
_SHORT_TEXT = 600
_NEAR_THE_START = 60
_SENTENCE_END = re.compile(r"[.?!:] |[。？！：]")
_LABEL = re.compile(r"\w{1,20}[:：]$")
_CUT_WORD = re.compile(rf"^[^\W{UNSPACED}]+")


def is_user_template(phrases: list[str], members: int, texts: int) -> bool:
    """People often start a question alike, so short text needs many members, or a label."""
    size = _size(phrases)
    if not (phrases[0] or phrases[-1]):
        members //= 2
    has_label = any(phrase.endswith((":", "：")) for phrase in phrases)
    return members >= _MIN_MEMBERS and (
        size >= 200
        or (size >= 60 and (members >= 8 or members >= texts / 2))
        or (members >= 8 and has_label and size >= _MIN_PHRASE_BYTES)
        or (members >= 8 and size >= 15 and members >= 0.8 * texts)
        or (members >= 30 and size >= (30 if members >= 0.1 * texts else 40))
    )


def is_system_template(phrases: list[str], members: int, texts: int) -> bool:
    """Unrelated system prompts share stock sentences, so a few of those make no family."""
    size = _size(phrases)
    return size >= 200 or (size >= 30 and members >= 0.8 * texts)


def learn_scaffolds(texts: Sequence[str], is_template: Test, depth: int = 1) -> list[Scaffold]:
    """`texts` holds one text for each distinct request, in an order that favours none."""
    holders = defaultdict(list)
    for number, text in enumerate(texts):
        for anchor in set(_anchors(text)):
            holders[anchor].append(number)
    shared = [item for item in holders.items() if len(item[1]) >= _MIN_MEMBERS]

    scaffolds = []
    taken: set[int] = set()
    tried: set[tuple[int, ...]] = set()
    for _, numbers in sorted(shared, key=lambda item: (-len(item[1]), item[0])):
        free = tuple(number for number in numbers if number not in taken)
        if len(free) < _MIN_MEMBERS or free in tried:
            continue
        tried.add(free)
        phrases = _shared_phrases([texts[number] for number in free[:_MEMBERS_ALIGNED]])
        if not is_template(phrases, len(free), len(texts)):
            continue
        scaffold = Scaffold.of(phrases)
        members = {number: texts[number] for number in free if scaffold.cut(texts[number])}
        if is_template(phrases, len(members), len(texts)):
            taken.update(members)
            scaffolds.append(scaffold)
            if depth < _MAX_DEPTH:
                scaffolds += _subfamilies(scaffold, list(members.values()), is_template, depth)
    return scaffolds


def _subfamilies(
    scaffold: Scaffold, members: list[str], is_template: Test, depth: int
) -> Iterator[Scaffold]:
    """Two templates with one footer look like one, until the slot's values are compared."""
    cuts = [cut.slots for text in members if (cut := scaffold.cut(text))]
    for values in zip(*cuts, strict=True):
        distinct = list(dict.fromkeys(value.strip() for value in values))
        inner = ScaffoldIndex(learn_scaffolds(distinct, is_template, depth + 1))
        families = defaultdict(list)
        for text, value in zip(members, values, strict=True):
            families[inner.cut(value.strip())[0]].append(text)
        for found, family in families.items():
            if found and len(family) >= _MIN_MEMBERS:
                yield Scaffold.of(_shared_phrases(family[:_MEMBERS_ALIGNED]))


def _anchors(text: str) -> Iterator[str]:
    yield from (text[:length] for length in (_ANCHOR_LENGTH, 60, 200))
    yield text[-_ANCHOR_LENGTH:]
    for match in _SENTENCE_END.finditer(text):
        if len(after := text[match.end() : match.end() + _ANCHOR_LENGTH]) == _ANCHOR_LENGTH:
            yield after
        end = match.start() + 1
        if text[end - 1] in ":：" and (label := _LABEL.search(text[max(0, end - 21) : end])):
            yield label[0]


def _shared_phrases(texts: list[str]) -> list[str]:
    """The prefix, inner phrases and suffix that all of `texts` have."""
    prefix = _worthwhile(_shared_start(texts).rstrip())
    rests = [text[len(prefix) :] for text in texts]
    suffix = _worthwhile(_shared_end(rests).lstrip())
    return [prefix, *_inner_phrases([rest[: len(rest) - len(suffix)] for rest in rests]), suffix]


def _inner_phrases(texts: list[str]) -> list[str]:
    shortest = min(texts, key=len)
    seeds = {":", "：", *_anchors(shortest)}
    if len(shortest) <= _SHORT_TEXT:
        seeds.update(word for word in shortest.split() if len(word) > 3)
    best = ""
    for seed in sorted(seeds):
        if seed in best or not all(_marks_a_place(seed, text) for text in texts):
            continue
        sides = [text.partition(seed) for text in texts]
        start = _shared_end([before + seed for before, _, _ in sides])
        grown = _shared_start([start + after for _, _, after in sides])
        best = max(best, _worthwhile(grown.strip()), key=len)
    if not best:
        return []
    sides = [text.partition(best) for text in texts]
    before, after = ([side[index] for side in sides] for index in (0, 2))
    return [*_inner_phrases(before), best, *_inner_phrases(after)]


def _marks_a_place(seed: str, text: str) -> bool:
    """What recurs within a text, as a speaker's name does, is part of the payload."""
    at = text.find(seed)
    return at >= 0 and ((len(seed) == 1 and at < _NEAR_THE_START) or text.find(seed, at + 1) < 0)


def _shared_start(texts: list[str]) -> str:
    return _shared_end([text[::-1] for text in texts])[::-1]


def _shared_end(texts: list[str]) -> str:
    """The longest end that all share, without the tail of a word whose start varies."""
    shared = shared_start(*(text[::-1] for text in texts))[::-1]
    splits_a_word = any(_CUT_WORD.match(text[: len(text) - len(shared)][-1:]) for text in texts)
    return _CUT_WORD.sub("", shared) if splits_a_word else shared


def _worthwhile(phrase: str) -> str:
    return phrase if _size([phrase]) >= _MIN_PHRASE_BYTES or phrase.endswith((":", "：")) else ""


def _size(phrases: list[str]) -> int:
    """In bytes, which weighs a Chinese character about like the syllable it is."""
    return sum(len(phrase.encode()) for phrase in phrases)
