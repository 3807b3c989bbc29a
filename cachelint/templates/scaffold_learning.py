"""Find the families among a set of texts, and the constant text of each.

Texts that share an anchor (their start, their end, the start of a sentence, a label or a tag) are
a candidate family. It stands if enough of them share enough text. A mistake here costs hits and
never correctness, since constant text is still compared.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from statistics import fmean

from cachelint.templates.documents import recombine
from cachelint.templates.phrases import anchors, is_markup, shared_phrases, size_of
from cachelint.templates.scaffold import Scaffold, ScaffoldIndex
from cachelint.text.values import is_name, is_stamp

Test = Callable[[list[str], list[str], int], bool]
"""Given a candidate's phrases, its members and the number of texts: is it a template?"""

_MEMBERS_ALIGNED = 40
_VALUES_COMPARED = 600
_MAX_DEPTH = 3
_MOST_APPS_AMONG_DOCUMENTS = 4


def is_user_template(phrases: list[str], texts: list[str], among: int) -> bool:
    """People often start a question alike, so short text needs most of the texts, or markup."""
    size, members = size_of(phrases), len(texts)
    if not (phrases[0] or phrases[-1]):
        members //= 2
    return members >= 3 and (
        size >= 200
        or (size >= 60 and (members >= 8 or members >= among / 2))
        or (members >= 8 and size >= 8 and any(map(is_markup, phrases)))
        or (members >= 8 and size >= 15 and members >= 0.8 * among)
        or (members >= 30 and size >= 30 and members >= 0.1 * among)
    )


def is_system_template(phrases: list[str], texts: list[str], among: int) -> bool:
    """Unrelated system prompts share stock sentences, so a few of those make no family."""
    size = size_of(phrases)
    if len(texts) < 3:
        return len(texts) == 2 and size >= 20 and _only_values_differ(phrases, texts)
    is_mostly_constant = size >= 0.6 * fmean(len(text.encode()) for text in texts)
    is_labelled = len(texts) >= 8 and bool(phrases[0]) and any(map(is_markup, phrases))
    return size >= 200 or (
        size >= 30 and (len(texts) >= 0.8 * among or is_mostly_constant or is_labelled)
    )


def _only_values_differ(phrases: list[str], texts: list[str]) -> bool:
    scaffold = Scaffold.of(phrases)
    cuts = [scaffold.cut(text) for text in texts]
    values = (value.strip(" \n.,") for cut in cuts if cut for value in cut.gaps)
    return all(cuts) and all(
        not value or is_name(value) or (is_stamp(value) and len(value) <= 60) for value in values
    )


def learn_scaffolds(texts: Sequence[str], is_template: Test, depth: int = 1) -> list[Scaffold]:
    """`texts` holds one text for each distinct request, in an order that favours none."""
    holders = defaultdict(list)
    for number, text in enumerate(texts):
        for anchor in set(anchors(text)):
            holders[anchor].append(number)

    fewest = 2 if is_template is is_system_template else 3
    shared = [item for item in holders.items() if len(item[1]) >= fewest]
    scaffolds = []
    taken: set[int] = set()
    tried: set[tuple[int, ...]] = set()
    for _, numbers in sorted(shared, key=lambda item: (-len(item[1]), item[0])):
        free = tuple(number for number in numbers if number not in taken)
        if len(free) < fewest or free in tried:
            continue
        tried.add(free)
        candidates = [texts[number] for number in free]
        phrases = shared_phrases(candidates[:_MEMBERS_ALIGNED])
        if not is_template(phrases, candidates, len(texts)):
            continue
        scaffold = Scaffold.of(phrases)
        members = {number: texts[number] for number in free if scaffold.cut(texts[number])}
        if is_template(phrases, list(members.values()), len(texts)):
            taken.update(members)
            scaffolds.append(scaffold)
            if depth < _MAX_DEPTH:
                scaffolds += _subfamilies(scaffold, list(members.values()), is_template, depth)
    return scaffolds


def _subfamilies(
    scaffold: Scaffold, members: list[str], is_template: Test, depth: int
) -> Iterator[Scaffold]:
    """Two templates with one footer look like one, until the values of a gap are compared."""
    cuts = [cut.gaps for text in members if (cut := scaffold.cut(text))]
    for values in zip(*cuts, strict=True):
        distinct = list(dict.fromkeys(value.strip() for value in values))
        if all(is_stamp(value) and len(value) <= 60 for value in distinct):
            continue
        holds_documents = recombine(distinct[:_VALUES_COMPARED])
        inner = ScaffoldIndex(
            _scaffolds_before_documents(distinct, is_template)
            if holds_documents
            else learn_scaffolds(distinct, is_template, depth + 1)
        )
        families = defaultdict(list)
        for text, value in zip(members, values, strict=True):
            families[inner.cut(value.strip())[0]].append(text)
        for found, family in families.items():
            if found and len(family) >= 3:
                yield Scaffold.of(shared_phrases(family[:_MEMBERS_ALIGNED]))


def _scaffolds_before_documents(values: list[str], is_template: Test) -> list[Scaffold]:
    """A popular document is shared text too, but no template: it is not always in one place."""
    by_start = defaultdict(list)
    for value in filter(None, values):
        by_start[value.partition("\n")[0][:60]].append(value)
    if len(by_start) > _MOST_APPS_AMONG_DOCUMENTS:
        return []
    found = [(shared_phrases(each[:_MEMBERS_ALIGNED]), each) for each in by_start.values()]
    return [
        Scaffold.of(phrases)
        for phrases, members in found
        if is_markup(phrases[0]) or is_template(phrases, members, len(values))
    ]
