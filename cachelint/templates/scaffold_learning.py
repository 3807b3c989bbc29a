"""Find the families among a set of texts, and the constant text of each.

Texts that share an anchor (their start, their end, the start of a sentence, a label or a tag) are
a candidate family. It stands if enough of them share enough text. A mistake here costs hits and
never correctness, since constant text is still compared.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from statistics import fmean, median

from cachelint.templates.documents import recombine
from cachelint.templates.phrases import anchors, is_markup, shared_phrases, size_of
from cachelint.templates.scaffold import Scaffold, ScaffoldIndex
from cachelint.text.values import is_name, is_stamp

Test = Callable[[list[str], list[str], int], bool]
"""Given a candidate's phrases, its members and the number of texts: is it a template?"""

_MEMBERS_ALIGNED = 40
_MEMBERS_COMPARED = 300
_MAX_DEPTH = 3
_MOST_APPS_IN_A_GAP = 6
_LONG_VALUE = 100
_MOST_CANDIDATES = 1_000
_SHORT_START = 4
_START_MARK = "\x1e"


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
    if len(texts) > 1 and size >= 15 and _only_values_differ(phrases, texts[:_MEMBERS_ALIGNED]):
        return True
    if len(texts) < 3:
        return False
    is_mostly_constant = size >= 0.6 * fmean(len(text.encode()) for text in texts)
    is_labelled = len(texts) >= 8 and bool(phrases[0]) and any(map(is_markup, phrases))
    return (
        size >= 200
        or (size >= 30 and (len(texts) >= 0.8 * among or is_mostly_constant))
        or (size >= 12 and is_labelled)
    )


def _only_values_differ(phrases: list[str], texts: list[str]) -> bool:
    scaffold = Scaffold.of(phrases)
    cuts = [scaffold.cut(text) for text in texts]
    values = (value.strip(" \n.,") for cut in cuts if cut for value in cut.gaps)
    return all(cuts) and all(
        not value or is_name(value) or (is_stamp(value) and len(value) <= 60) for value in values
    )


def learn_scaffolds(
    texts: Sequence[str], is_template: Test, depth: int = 1, by_start_only: bool = False
) -> list[Scaffold]:
    """`texts` holds one text for each distinct request, in an order that favours none."""
    holders = defaultdict(list)
    for number, text in enumerate(texts):
        for anchor in {*anchors(text), _START_MARK + text[:_SHORT_START]}:
            holders[anchor].append(number)

    shared = [item for item in holders.items() if len(item[1]) > 1]
    if by_start_only:
        shared = [item for item in shared if item[0].startswith(_START_MARK)]
    scaffolds = []
    taken: set[int] = set()
    tried: set[tuple[int, ...]] = set()
    for _, numbers in sorted(shared, key=lambda item: (-len(item[1]), item[0])):
        free = tuple(number for number in numbers if number not in taken)
        if len(free) < 2 or free in tried or len(tried) >= _MOST_CANDIDATES:
            continue
        tried.add(free)
        candidates = [texts[number] for number in free]
        phrases = shared_phrases(candidates[:_MEMBERS_ALIGNED])
        if not is_template(phrases, candidates, len(texts)):
            continue
        # Labels and tags mark a template, unless they are inside one, where documents have them.
        may_be_a_document = depth > 1 or not any(map(is_markup, phrases))
        if may_be_a_document and _is_a_document(phrases, candidates, holders):
            continue
        phrases = _fitted_to_the_rest(phrases, candidates)
        scaffold = Scaffold.of(phrases)
        members = {number: texts[number] for number in free if scaffold.cut(texts[number])}
        if is_template(phrases, list(members.values()), len(texts)):
            taken.update(members)
            scaffolds.append(scaffold)
            if depth < _MAX_DEPTH:
                scaffolds += _subfamilies(scaffold, list(members.values()), is_template, depth)
    return scaffolds


def _is_a_document(phrases: list[str], members: list[str], holders: dict[str, list[int]]) -> bool:
    """A popular document is shared text too, but it has no place of its own."""
    if not (phrases[0] or phrases[-1]) and recombine(members[:_MEMBERS_COMPARED]):
        return True
    spread = [len(holders[each]) for each in anchors(max(phrases, key=len)) if each in holders]
    is_elsewhere_too = bool(spread) and median(spread) >= 1.5 * len(members)
    return is_elsewhere_too and not _only_values_differ(phrases, members[:_MEMBERS_ALIGNED])


def _fitted_to_the_rest(phrases: list[str], members: list[str]) -> list[str]:
    """The first few members may share a little by chance, such as a question mark."""
    scaffold = Scaffold.of(phrases)
    cuts = ((text, scaffold.cut(text)) for text in members[:_MEMBERS_COMPARED])
    misfits = [text for text, cut in cuts if cut is None or cut.missing]
    if not misfits:
        return phrases
    refitted = shared_phrases([*members[:_MEMBERS_ALIGNED], *misfits[:_MEMBERS_ALIGNED]])
    return refitted if size_of(refitted) >= 0.8 * size_of(phrases) else phrases


def _subfamilies(
    scaffold: Scaffold, members: list[str], is_template: Test, depth: int
) -> Iterator[Scaffold]:
    """Two templates with one footer look like one, until the values of a gap are compared."""
    cuts = [cut.gaps for text in members if (cut := scaffold.cut(text))]
    for values in zip(*cuts, strict=True):
        distinct = list(dict.fromkeys(value.strip() for value in values))
        if all(is_stamp(value) and len(value) <= 60 for value in distinct):
            continue
        kinds = _kinds_of(distinct, is_template, depth)
        families = defaultdict(list)
        for text, value in zip(members, values, strict=True):
            families[kinds.get(value.strip())].append(text)
        for kind, family in families.items():
            if kind is not None and len(family) >= 3:
                yield Scaffold.of(shared_phrases(family[:_MEMBERS_ALIGNED]))


def _kinds_of(values: list[str], is_template: Test, depth: int) -> Mapping[str, Hashable]:
    """For the values of one gap, the template that each belongs to, if any."""
    if 1 < len(values) <= _MOST_APPS_IN_A_GAP and fmean(map(len, values)) >= _LONG_VALUE:
        return {value: value for value in values}
    if not recombine(values[:_MEMBERS_COMPARED]):
        inner = ScaffoldIndex(learn_scaffolds(values, is_template, depth + 1))
        if not _come_from_a_pool(inner.scaffolds):
            return {value: inner.cut(value)[0] for value in values}
    # Before documents, only a few apps that account for nearly every request are believed.
    inner = ScaffoldIndex(learn_scaffolds(values, is_template, _MAX_DEPTH, by_start_only=True))
    kinds = {value: inner.cut(value)[0] for value in values}
    covered = sum(kind is not None for kind in kinds.values()) / len(values)
    return kinds if covered >= 0.9 and len(inner.scaffolds) <= _MOST_APPS_IN_A_GAP else {}


def _come_from_a_pool(scaffolds: list[Scaffold]) -> bool:
    """Of a large pool, too few documents recur to show that they recombine.

    But there are many of them and, unlike instructions, they keep neither the start nor the end.
    """
    placeless = sum(not (each.phrases[0].length or each.phrases[-1].length) for each in scaffolds)
    return placeless > max(_MOST_APPS_IN_A_GAP, len(scaffolds) / 2)
