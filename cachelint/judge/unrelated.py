"""Pairs that share so little wording that no model is needed to call them wrong."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from enum import IntEnum

from cachelint.judge.difference import Difference
from cachelint.text.shared_wording import UNRELATED_BELOW, similarities
from cachelint.text.wording import has_words

# Two short paraphrases can share no word. Two long ones cannot.
_LONG_WORDS = 30
_NOTHING_SHARED = 0.08
_FEWEST_HITS = 5
_FEWEST_HITS_OF_AN_ENTRY = 8
# About a third of short paraphrases share little. A workload's share must be far above that.
_LIKELY_FROM_SHARE = 0.6
_PROVEN_FROM_SHARE = 0.85


class Relation(IntEnum):
    RELATED = 0
    LITTLE_SHARED = 1
    """As two paraphrases may."""
    LIKELY_UNRELATED = 2
    ON_A_COLLAPSED_ENTRY = 3
    UNRELATED = 4


def relations(differences: Sequence[Difference], served: Mapping[int, int]) -> list[int]:
    """Little shared wording is proof in long texts, and in a workload where it is the norm.

    `served` says how often a cache really served the pair in each place.
    """
    places = defaultdict(list)
    for at, difference in enumerate(differences):
        if difference.payload_differs:
            places[difference.ours.workload].append(at)
    payloads = {at: differences[at].payloads for group in places.values() for at in group}
    similarity = dict(zip(payloads, similarities(list(payloads.values())), strict=True))

    found = [Relation.RELATED] * len(differences)
    for group in places.values():
        low = [at for at in group if similarity[at] < UNRELATED_BELOW]
        usual = _by_share(sum(at in served for at in low), sum(at in served for at in group))
        # One pair, however often it was served, proves less than many.
        hits_sharing_nothing = sum(served.get(at, 0) for at in low if similarity[at] == 0)
        by_hits = _by_share(hits_sharing_nothing, sum(served.get(at, 0) for at in group))
        usual = max(usual, min(by_hits, Relation.LIKELY_UNRELATED))
        collapsed = _collapsed_entries(differences, group, low)
        for at in low:
            is_proof = similarity[at] < _NOTHING_SHARED and all(map(_is_long, payloads[at]))
            found[at] = Relation.UNRELATED if is_proof else usual
            if id(differences[at].origin) in collapsed:
                found[at] = max(found[at], Relation.ON_A_COLLAPSED_ENTRY)
    return list(map(int, found))


def _is_long(text: str) -> bool:
    return has_words(text[:1000], _LONG_WORDS)


def _collapsed_entries(
    differences: Sequence[Difference], group: list[int], low: list[int]
) -> set[int]:
    """One of them must not hide among a workload's good paraphrases."""
    hits, low_hits = (Counter(id(differences[at].origin) for at in each) for each in (group, low))
    return {
        entry
        for entry, count in low_hits.items()
        if count >= max(_FEWEST_HITS_OF_AN_ENTRY, _PROVEN_FROM_SHARE * hits[entry])
    }


def _by_share(low: int, served: int) -> Relation:
    if low < max(_FEWEST_HITS, _LIKELY_FROM_SHARE * served):
        return Relation.LITTLE_SHARED
    return Relation.UNRELATED if low >= _PROVEN_FROM_SHARE * served else Relation.LIKELY_UNRELATED
