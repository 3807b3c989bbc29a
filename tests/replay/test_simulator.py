"""The blocked simulator against the plainest cache that could be written."""

from dataclasses import replace

import numpy as np
import pytest

from cachelint.models.embedder import unit_rows
from cachelint.replay.cache import MISS, Cache, CacheSetup
from cachelint.replay.recheck import Recheck
from cachelint.replay.simulator import Lookups, simulate

SIZE = 1_500


def one_by_one(lookups, threshold, ttl=np.inf, capacity=0, lru=True, refresh=False):
    entries, served = {}, []
    for now, (partition, row) in enumerate(zip(lookups.partitions, lookups.vector_of, strict=True)):
        entries = {entry: since for entry, since in entries.items() if now - since <= ttl}
        near = sorted(entry for entry in entries if lookups.partitions[entry] == partition)
        scores = lookups.vectors[lookups.vector_of[near]] @ lookups.vectors[row]
        if near and scores.max() >= threshold - 1e-6:
            served.append(best := near[np.argmax(scores >= scores.max() - 1e-6)])
            since = entries.pop(best) if lru else entries[best]
            entries[best] = now if refresh else since
        else:
            served.append(MISS)
            if len(entries) == capacity > 0:
                del entries[next(iter(entries))]
            entries[now] = now
    return served


def estimated(lookups, rng):
    """In six dimensions, both vectors' errors can point at each other: hence twice the error."""
    noise = 0.01 * unit_rows(rng.normal(size=lookups.vectors.shape))
    recheck = Recheck(2 * 0.01, lambda rows: lookups.vectors[rows])
    return replace(lookups, vectors=unit_rows(lookups.vectors + noise), recheck=recheck)


@pytest.mark.parametrize(
    "rules",
    [
        {},
        {"ttl": 90},
        {"ttl": 90, "refresh": True},
        {"capacity": 60},
        {"capacity": 60, "lru": False},
        {"capacity": 200, "ttl": 600},
    ],
    ids=str,
)
@pytest.mark.parametrize("is_estimated", [False, True])
def test_every_decision_is_the_same(rules, is_estimated):
    rng = np.random.default_rng(1)
    lookups = Lookups(
        rng.integers(2, size=SIZE),
        rng.integers(900, size=SIZE),
        unit_rows(rng.normal(size=(900, 6))),
    )
    timed = {
        "times": np.arange(SIZE, dtype=float),
        "ttls": np.full(SIZE, rules.get("ttl")),
        "invalid_at": np.full(SIZE, np.inf),
    }
    thresholds = (0.7, 0.9, 0.95, 1.0)
    caches = [
        Cache(
            CacheSetup(
                np.full(SIZE, threshold),
                np.ones(SIZE, bool),
                **(timed if "ttl" in rules else {}),
                hit_refreshes_ttl=rules.get("refresh", False),
                capacity=rules.get("capacity", 0),
                evicts_least_used=rules.get("lru", True),
            )
        )
        for threshold in thresholds
    ]
    simulate(estimated(lookups, rng) if is_estimated else lookups, caches)
    for cache, threshold in zip(caches, thresholds, strict=True):
        assert cache.served_by.tolist() == one_by_one(lookups, threshold, **rules)
