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

Places = NDArray[np.int64]
Floats = NDArray[np.float64]
MISS = -1


class Decision(Enum):
    SERVE = auto()
    STORE = auto()
    PASS = auto()
    """A miss that writes no entry."""


class Shortcut(NamedTuple):
    """A way to a candidate other than similarity: an equal key. `MISS` is no key."""

    asked: Places
    filed: Places


@dataclass(frozen=True)
class Conduct:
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
    def __init__(self, conduct: Conduct) -> None:
        size = len(conduct.thresholds)
        self.conduct = conduct
        self.served_by = np.full(size, MISS)
        """For each request, the one that wrote the entry that it got."""
        self.live = np.zeros(size, np.bool_)
        self.floor = float(conduct.thresholds.min()) - ROUNDING
        self.forgets = conduct.times is not None or conduct.capacity > 0
        self._filed: list[dict[int, int]] = [{} for _ in conduct.shortcuts]
        self._queue: OrderedDict[int, None] = OrderedDict()
        self._deadlines: dict[int, float] = {}
        self._due: list[tuple[float, int]] = []

    def request(self, place: int, nearest: int, similarity: float) -> bool:
        """Serve it or not. True if it wrote an entry."""
        conduct = self.conduct
        for shortcut, filed in zip(conduct.shortcuts, self._filed, strict=True):
            entry = filed.get(shortcut.asked.item(place), MISS)
            if entry != MISS and self.live[entry]:
                return self._serve(place, entry)
        if nearest != MISS and similarity >= conduct.thresholds.item(place) - ROUNDING:
            decision = (
                conduct.check(place, nearest, similarity) if conduct.check else Decision.SERVE
            )
            if decision is not Decision.STORE:
                return decision is Decision.SERVE and self._serve(place, nearest)
        return conduct.storable.item(place) and self._store(place)

    def expire(self, place: int) -> None:
        while (
            self._due
            and self.conduct.times is not None
            and self._due[0][0] < self.conduct.times[place]
        ):
            deadline, entry = heapq.heappop(self._due)
            if self._deadlines[entry] == deadline:
                self.live[entry] = False
                self._queue.pop(entry, None)

    def _serve(self, place: int, entry: int) -> bool:
        self.served_by[place] = entry
        if self.conduct.capacity and self.conduct.evicts_least_used:
            self._queue.move_to_end(entry)
        if self.conduct.hit_refreshes_ttl:
            self._set_deadline(entry, place)
        return False

    def _store(self, place: int) -> bool:
        conduct = self.conduct
        if conduct.capacity:
            if len(self._queue) >= conduct.capacity:
                for _ in range(min(max(1, conduct.evict_at_once), len(self._queue))):
                    self.live[self._queue.popitem(last=False)[0]] = False
            self._queue[place] = None
        for shortcut, filed in zip(conduct.shortcuts, self._filed, strict=True):
            if (key := shortcut.filed.item(place)) != MISS:
                filed[key] = place
        self._set_deadline(place, place)
        self.live[place] = True
        return True

    def _set_deadline(self, entry: int, now: int) -> None:
        times, ttls, invalid_at = self.conduct.times, self.conduct.ttls, self.conduct.invalid_at
        if times is not None and ttls is not None and invalid_at is not None:
            self._deadlines[entry] = min(times.item(now) + ttls.item(entry), invalid_at.item(entry))
            heapq.heappush(self._due, (self._deadlines[entry], entry))
