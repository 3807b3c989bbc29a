"""One simulated cache: what it serves, stores and forgets."""

import heapq
from collections import OrderedDict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cachelint.models.embedder import ROUNDING

Indices = NDArray[np.int64]
Floats = NDArray[np.float64]
MISS = -1


class Decision(Enum):
    SERVE = auto()
    STORE = auto()
    PASS = auto()
    """A miss that writes no entry."""


class Shortcut(NamedTuple):
    """A way to a candidate other than similarity: an equal key. `MISS` is no key."""

    asked: Indices
    filed: Indices


@dataclass(frozen=True)
class CacheSetup:
    """A policy, spelled out for each request. Times are in seconds."""

    thresholds: Floats
    """Infinite for a request that is not looked up."""
    storable: NDArray[np.bool_]
    shortcuts: Sequence[Shortcut] = ()
    check: Callable[[int, int, float], Decision] | None = None
    """Given a request, its nearest entry and their similarity."""
    times: Floats | None = None
    ttls: Floats | None = None
    invalid_at: Floats | None = None
    hit_refreshes_ttl: bool = False
    capacity: int = 0
    evicts_least_used: bool = True
    evict_at_once: int = 1


class Cache:
    def __init__(self, setup: CacheSetup) -> None:
        size = len(setup.thresholds)
        self.setup = setup
        self.served_by = np.full(size, MISS)
        """For each request, the one that wrote the entry that it got."""
        self.live = np.zeros(size, np.bool_)
        self.floor = float(setup.thresholds.min()) - ROUNDING
        self.forgets = setup.times is not None or setup.capacity > 0
        self._filed: list[dict[int, int]] = [{} for _ in setup.shortcuts]
        self._queue: OrderedDict[int, None] = OrderedDict()
        self._deadlines: dict[int, float] = {}
        self._due: list[tuple[float, int]] = []

    def request(self, position: int, nearest: int, similarity: float) -> bool:
        """Serve it or not. True if it wrote an entry."""
        setup = self.setup
        for shortcut, filed in zip(setup.shortcuts, self._filed, strict=True):
            entry = filed.get(shortcut.asked.item(position), MISS)
            if entry != MISS and self.live[entry]:
                self._serve(position, entry)
                return False
        if nearest != MISS and similarity >= setup.thresholds.item(position) - ROUNDING:
            decision = setup.check(position, nearest, similarity) if setup.check else Decision.SERVE
            if decision is Decision.SERVE:
                self._serve(position, nearest)
            if decision is not Decision.STORE:
                return False
        if not setup.storable.item(position):
            return False
        self._store(position)
        return True

    def expire(self, position: int) -> None:
        times = self.setup.times
        if times is None:
            return
        while self._due and self._due[0][0] < times[position]:
            deadline, entry = heapq.heappop(self._due)
            # Otherwise a hit has put its deadline off since.
            if self._deadlines[entry] == deadline:
                self.live[entry] = False
                self._queue.pop(entry, None)

    def _serve(self, position: int, entry: int) -> None:
        self.served_by[position] = entry
        if self.setup.capacity and self.setup.evicts_least_used:
            self._queue.move_to_end(entry)
        if self.setup.hit_refreshes_ttl:
            self._set_deadline(entry, position)

    def _store(self, position: int) -> None:
        setup = self.setup
        if setup.capacity:
            if len(self._queue) >= setup.capacity:
                for _ in range(min(max(1, setup.evict_at_once), len(self._queue))):
                    evicted, _ = self._queue.popitem(last=False)
                    self.live[evicted] = False
            self._queue[position] = None
        for shortcut, filed in zip(setup.shortcuts, self._filed, strict=True):
            if (key := shortcut.filed.item(position)) != MISS:
                filed[key] = position
        self._set_deadline(position, position)
        self.live[position] = True

    def _set_deadline(self, entry: int, now: int) -> None:
        times, ttls, invalid_at = self.setup.times, self.setup.ttls, self.setup.invalid_at
        if times is not None and ttls is not None and invalid_at is not None:
            self._deadlines[entry] = min(times.item(now) + ttls.item(entry), invalid_at.item(entry))
            heapq.heappush(self._due, (self._deadlines[entry], entry))
