"""Pairs that share so little wording that no model is needed to call them wrong."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from cachelint.judge.difference import Difference
from cachelint.text.shared_wording import (
    COLLAPSED_MIN_HITS,
    COLLAPSED_SHARE,
    UNRELATED_BELOW,
    similarities,
)
from cachelint.text.wording import words

# Two short paraphrases can share no word. Two long ones cannot.
_LONG_WORDS = 30
_NOTHING_SHARED = 0.08


def find_unrelated(differences: Sequence[Difference], typical: Collection[int]) -> list[bool]:
    """Little shared wording is proof in long texts, and in a workload where it is the norm."""
    places = defaultdict(list)
    for at, difference in enumerate(differences):
        if difference.payload_differs:
            places[difference.ours.workload].append(at)
    payloads = {at: differences[at].payloads for group in places.values() for at in group}
    similarity = dict(zip(payloads, similarities(list(payloads.values())), strict=True))

    unrelated = [False] * len(differences)
    for group in places.values():
        low = [at for at in group if similarity[at] < UNRELATED_BELOW]
        served, served_low = (sum(at in typical for at in each) for each in (group, low))
        collapsed = served_low >= max(COLLAPSED_MIN_HITS, COLLAPSED_SHARE * served)
        for at in low:
            unrelated[at] = collapsed or (
                similarity[at] < _NOTHING_SHARED
                and all(len(words(text[:1000])) >= _LONG_WORDS for text in payloads[at])
            )
    return unrelated
