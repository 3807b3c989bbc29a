"""The one simulator: requests in time order, through a cache that starts empty.

This file finds each request's nearest entry. What is done with it is up to a `Cache`.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from cachelint.common.progress import Progress, silent
from cachelint.models.embedder import ROUNDING, Vectors
from cachelint.replay.cache import MISS, Cache, Indices
from cachelint.replay.recheck import Recheck

_BLOCK = 512


@dataclass(frozen=True)
class Lookups:
    """What a cache sees of each request, in time order."""

    partitions: Indices
    vector_of: Indices
    """A row of `vectors`, or -1 where all requests of a partition have one text."""
    vectors: Vectors
    recheck: Recheck | None = None
    """Given where the vectors are only estimates."""


def simulate(lookups: Lookups, caches: Sequence[Cache], progress: Progress = silent) -> None:
    """The caches share their matrix products, so a sweep costs little more than one run."""
    if lookups.recheck and lookups.recheck.is_first_run:
        with progress("Rechecking the close calls", None):
            lookups.recheck.exact(_close_calls(lookups, lookups.recheck, caches))
    size = len(lookups.partitions)
    # Partitions are independent, unless they compete for room.
    competing = any(cache.setup.capacity for cache in caches)
    order = np.arange(size) if competing else np.argsort(lookups.partitions, kind="stable")
    borders = np.flatnonzero(np.diff(lookups.partitions[order]) * (not competing)) + 1
    with progress(f"Replaying {size:,} requests", size) as advance:
        for positions in np.split(order, borders):
            if not competing and lookups.vector_of[positions[0]] < 0:
                for cache in caches:
                    _run_one_text(positions.tolist(), cache)
                advance(len(positions))
                continue
            index = _Index(lookups, len(positions), competing)
            for start in range(0, len(positions), _BLOCK):
                index.run(positions[start : start + _BLOCK], caches)
                advance(min(_BLOCK, len(positions) - start))


def _close_calls(lookups: Lookups, recheck: Recheck, caches: Sequence[Cache]) -> Indices:
    """The vectors that a rehearsal on estimates alone would have liked in float32.

    This only saves time: the model embeds them much faster together than as they come up.
    """
    rows: set[int] = set()

    def note(wanted: Indices) -> Vectors:
        rows.update(wanted.tolist())
        return lookups.vectors[wanted]

    # A check may call an LLM or the user's code, which a rehearsal must not.
    rehearsed = [Cache(replace(cache.setup, check=None)) for cache in caches]
    simulate(replace(lookups, recheck=Recheck(recheck.vector_error, note)), rehearsed)
    return np.array(sorted(rows), np.int64)


def _run_one_text(positions: list[int], cache: Cache) -> None:
    """Every similarity is 1, so the nearest entry is the oldest."""
    entries: list[int] = []
    oldest = 0
    for position in positions:
        cache.expire(position)
        while oldest < len(entries) and not cache.live[entries[oldest]]:
            oldest += 1
        if cache.request(position, entries[oldest] if oldest < len(entries) else MISS, 1.0):
            entries.append(position)


class _Index:
    """The entries that any of the caches holds, oldest first."""

    def __init__(self, lookups: Lookups, most: int, mixes_partitions: bool) -> None:
        self._lookups = lookups
        self._mixes_partitions = mixes_partitions
        self._positions = np.empty(most, np.int64)
        self._vectors = np.empty((most, max(1, lookups.vectors.shape[1])), np.float32)
        self._count = 0

    def run(self, positions: Indices, caches: Sequence[Cache]) -> None:
        """A block of requests: against the older entries, then against each other."""
        block = self._vectors_of(positions)
        older = self._positions[: self._count]
        to_older = self._similarities(positions, block, older, self._vectors[: self._count])
        within = self._similarities(positions, block, positions, block)
        within[np.tri(len(positions), dtype=np.bool_)] = -np.inf
        lowest = min(map(self._floor, caches))
        anywhere = _nearest(to_older, older, lowest)
        reach = within.max(axis=1).tolist()

        def live_entries(cache: Cache, at: int) -> tuple[Indices, Vectors]:
            """And their similarities to the block's request at `at`."""
            entries = np.concatenate([older, positions[:at]])
            live = cache.live[entries]
            return entries[live], np.concatenate([to_older[at], within[:at, at]])[live]

        for cache in caches:
            floor = self._floor(cache)
            best, nearest = anywhere[0].copy(), anywhere[1].copy()
            elsewhere = np.flatnonzero((nearest != MISS) & (best >= floor) & ~cache.live[nearest])
            nearest[best < floor] = MISS
            if len(elsewhere):
                held = np.flatnonzero(cache.live[older])
                found = _nearest(to_older[np.ix_(elsewhere, held)], older[held], floor)
                best[elsewhere], nearest[elsewhere] = found
            for at, position in enumerate(positions.tolist()):
                if cache.forgets:
                    cache.expire(position)
                    if nearest[at] != MISS and not cache.live[nearest[at]]:
                        entries, row = live_entries(cache, at)
                        (best[at],), (nearest[at],) = _nearest(row[None], entries, floor)
                if self._lookups.recheck and nearest[at] != MISS:
                    entries, row = live_entries(cache, at)
                    best[at], nearest[at] = self._rechecked(position, entries, row, cache)
                if cache.request(position, nearest.item(at), best.item(at)) and reach[at] >= floor:
                    closer = within[at] > np.maximum(best + ROUNDING, floor)
                    best[closer], nearest[closer] = within[at, closer], position
        self._keep(positions, block, caches)

    def _floor(self, cache: Cache) -> float:
        """The least similarity that could lead to a hit."""
        recheck = self._lookups.recheck
        return cache.floor - (recheck.margin(cache.floor) if recheck else 0)

    def _rechecked(
        self, position: int, entries: Indices, similarities: Vectors, cache: Cache
    ) -> tuple[float, int]:
        """The best similarity and its entry, from float32 if the estimates leave any doubt."""
        recheck, vector_of = self._lookups.recheck, self._lookups.vector_of
        assert recheck
        best = float(similarities.max())
        threshold = cache.setup.thresholds.item(position)
        margin = recheck.margin(min(best, threshold))
        # The best may be too high by its margin, and another too low.
        rivals = entries[similarities >= best - 2 * recheck.margin(best - margin) - ROUNDING]
        is_sure_miss = best < threshold - margin - ROUNDING
        is_sure_hit = best >= threshold + margin and len(rivals) == 1
        if is_sure_miss or is_sure_hit or vector_of[position] < 0:
            return best, int(rivals[0])
        exact = recheck.exact(vector_of[np.append(rivals, position)])
        (best,), (nearest,) = _nearest((exact[:-1] @ exact[-1])[None], rivals, -np.inf)
        return best, nearest

    def _vectors_of(self, positions: Indices) -> Vectors:
        rows = self._lookups.vector_of[positions]
        block = np.zeros((len(positions), self._vectors.shape[1]), np.float32)
        block[rows < 0, 0] = 1
        if (rows >= 0).any():
            block[rows >= 0] = self._lookups.vectors[rows[rows >= 0]]
        return block

    def _similarities(
        self, positions: Indices, block: Vectors, others: Indices, vectors: Vectors
    ) -> Vectors:
        similarities = block @ vectors.T
        if self._mixes_partitions:
            partitions = self._lookups.partitions
            similarities[partitions[positions, None] != partitions[others]] = -np.inf
        return similarities

    def _keep(self, positions: Indices, block: Vectors, caches: Sequence[Cache]) -> None:
        def held(entries: Indices) -> NDArray[np.bool_]:
            return np.asarray(np.any([cache.live[entries] for cache in caches], axis=0))

        if any(cache.forgets for cache in caches):
            kept = np.flatnonzero(held(self._positions[: self._count]))
            if len(kept) < 0.8 * self._count:
                self._count = len(kept)
                self._positions[: len(kept)], self._vectors[: len(kept)] = (
                    self._positions[kept],
                    self._vectors[kept],
                )
        new = held(positions)
        start, self._count = self._count, self._count + int(new.sum())
        self._positions[start : self._count], self._vectors[start : self._count] = (
            positions[new],
            block[new],
        )


def _nearest(similarities: Vectors, entries: Indices, floor: float) -> tuple[Vectors, Indices]:
    """Of entries that tie, the oldest. `MISS` where none reaches the floor."""
    nearest = np.full(len(similarities), MISS)
    if not len(entries):
        return np.full(len(similarities), -np.inf, np.float32), nearest
    best = similarities.max(axis=1)
    for at in np.flatnonzero(best >= floor).tolist():
        nearest[at] = entries[(similarities[at] >= best[at] - ROUNDING).argmax()]
    return best, nearest
