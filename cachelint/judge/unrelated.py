"""Pairs that share so little wording that no model is needed to call them wrong."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from enum import IntEnum

from cachelint.judge.difference import Difference
from cachelint.text.shared_wording import UNRELATED_BELOW, similarities
from cachelint.text.wording import words

# Two short paraphrases can share no word. Two long ones cannot.
_LONG_WORDS = 30
_NOTHING_SHARED = 0.08
_FEWEST_HITS = 5
# About a third of short paraphrases share little. A workload's share must be far above that.
_LIKELY_FROM_SHARE = 0.6
_PROVEN_FROM_SHARE = 0.85


class Relation(IntEnum):
    RELATED = 0
    LITTLE_SHARED = 1
    """As two paraphrases may."""
    LIKELY_UNRELATED = 2
    UNRELATED = 3


def relations(differences: Sequence[Difference], typical: Collection[int]) -> list[int]:
    """Little shared wording is proof in long texts, and in a workload where it is the norm.

    `typical` has the places of the pairs that a cache really served.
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
        usual = _by_share(sum(at in typical for at in low), sum(at in typical for at in group))
        for at in low:
            are_long = all(len(words(text[:1000])) >= _LONG_WORDS for text in payloads[at])
            is_proof = are_long and similarity[at] < _NOTHING_SHARED
            found[at] = Relation.UNRELATED if is_proof else usual
    return list(map(int, found))


def _by_share(low: int, served: int) -> Relation:
    if low < max(_FEWEST_HITS, _LIKELY_FROM_SHARE * served):
        return Relation.LITTLE_SHARED
    return Relation.UNRELATED if low >= _PROVEN_FROM_SHARE * served else Relation.LIKELY_UNRELATED
