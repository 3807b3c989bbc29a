"""The one simulator: requests in time order, through a cache that starts empty."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cachelint.pipeline.embedder import Vectors

Places = NDArray[np.int64]
MISS = -1
NEVER = 2.0
"""A threshold that nothing reaches: every request is stored, and still finds its neighbour."""

_BLOCK = 512
# Below this, float32 sums differ by their order alone. Equal texts must tie, and the older wins.
_ROUNDING = 1e-6


@dataclass(frozen=True)
class Lookups:
    """What a cache sees of each request, in time order."""

    partitions: Sequence[Hashable]
    vector_of: Places
    """A row of `vectors`, or -1 where all requests of a partition have one text."""
    vectors: Vectors


@dataclass(frozen=True)
class Run:
    nearest: Places
    """The request that wrote the nearest entry, or `MISS` if the partition was empty."""
    similarity: NDArray[np.float32]
    served: NDArray[np.bool_]


def simulate(lookups: Lookups, thresholds: Sequence[float]) -> list[Run]:
    """One run a threshold. They share their matrix products, so a sweep costs little more than one."""
    size = len(lookups.partitions)
    runs = [
        Run(np.full(size, MISS), np.full(size, np.nan, np.float32), np.zeros(size, np.bool_))
        for _ in thresholds
    ]
    members = defaultdict(list)
    for place, partition in enumerate(lookups.partitions):
        members[partition].append(place)
    first_of = np.full(size, MISS)
    for found in members.values():
        if lookups.vector_of[found[0]] < 0:
            first_of[found[1:]] = found[0]
        else:
            places = np.array(found)
            _search(places, lookups.vectors[lookups.vector_of[places]], thresholds, runs)
    repeats = first_of != MISS
    for threshold, run in zip(thresholds, runs, strict=True):
        run.nearest[repeats] = first_of[repeats]
        run.similarity[repeats] = 1
        run.served[repeats] = threshold <= 1
    return runs


def _search(places: Places, vectors: Vectors, thresholds: Sequence[float], runs: list[Run]) -> None:
    """One partition, a block of requests at a time: against older entries, then each other."""
    # The requests that any run has stored, and for each run which of them it holds.
    kept = np.empty(len(places), np.int64)
    kept_vectors = np.empty_like(vectors)
    holds = np.zeros((len(runs), len(places)), np.bool_)
    count = 0
    for start in range(0, len(places), _BLOCK):
        block, block_places = vectors[start : start + _BLOCK], places[start : start + _BLOCK]
        to_older = _settled(kept_vectors[:count] @ block.T)
        to_each_other = _settled(block @ block.T)
        stored = np.zeros((len(runs), len(block)), np.bool_)
        for number, (threshold, run) in enumerate(zip(thresholds, runs, strict=True)):
            best, nearest = _nearest_older(to_older, holds[number, :count], kept[:count])
            for at in range(len(block)):
                if best[at] < threshold - _ROUNDING:
                    stored[number, at] = True
                    later = to_each_other[at, at + 1 :]
                    closer = later > best[at + 1 :] + _ROUNDING
                    np.copyto(best[at + 1 :], later, where=closer)
                    np.copyto(nearest[at + 1 :], block_places[at], where=closer)
            run.nearest[block_places] = nearest
            run.similarity[block_places] = np.where(nearest == MISS, np.nan, best)
            run.served[block_places] = ~stored[number]
        new = stored.any(axis=0)
        end = count + int(new.sum())
        kept[count:end], kept_vectors[count:end] = block_places[new], block[new]
        holds[:, count:end] = stored[:, new]
        count = end


def _settled(similarities: Vectors) -> Vectors:
    return np.minimum(similarities, 1 - _ROUNDING / 2, out=similarities)


def _nearest_older(
    similarities: Vectors, held: NDArray[np.bool_], places: Places
) -> tuple[Vectors, Places]:
    if not held.any():
        size = similarities.shape[1]
        return np.full(size, -np.inf, np.float32), np.full(size, MISS)
    if not held.all():
        similarities, places = similarities[held], places[held]
    best = similarities.max(axis=0)
    return best, places[(similarities >= best - _ROUNDING).argmax(axis=0)]
