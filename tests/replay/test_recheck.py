"""A real model in bfloat16, which torch can run on any processor, against float32."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from cachelint.models.models import Models
from cachelint.models.number_format import NumberFormat
from cachelint.replay.cache import MISS, Cache, CacheSetup
from cachelint.replay.recheck import estimated_vectors
from cachelint.replay.simulator import Lookups, simulate
from tests.support.logs import SMALL_MODEL

OPENINGS = ["How do I", "Can I", "Help me", "Please", "I want to", "Where to"]
VERBS = ["cancel", "change", "track", "renew", "find", "pay"]
THINGS = ["order", "plan", "card", "booking", "bill", "ticket"]
TEXTS = [
    f"{opening} {verb} my {thing}" for opening, verb, thing in product(OPENINGS, VERBS, THINGS)
]
SIZE = len(TEXTS)


@pytest.fixture
def models(monkeypatch, tmp_path):
    monkeypatch.setattr(
        "cachelint.models.embedder.fastest_number_format", lambda: NumberFormat.BFLOAT16
    )
    monkeypatch.setenv("CACHELINT_CACHE_DIR", str(tmp_path))
    return Models()


def decisions(lookups, threshold):
    cache = Cache(CacheSetup(np.full(SIZE, threshold), np.ones(SIZE, bool)))
    simulate(lookups, [cache])
    return cache.served_by.tolist()


def test_decisions_are_those_of_float32(models):
    embedder = models.embedder(SMALL_MODEL)
    estimates, recheck = estimated_vectors(TEXTS, embedder, models)
    rechecked = Lookups(np.zeros(SIZE, int), np.arange(SIZE), estimates, recheck)
    assert set(decisions(rechecked, 0.9)) != {MISS}
    assert len(embedder.stored(TEXTS, NumberFormat.FLOAT32)) < SIZE / 2

    unchecked = replace(rechecked, recheck=None)
    exact = replace(unchecked, vectors=embedder.embed(TEXTS))
    thresholds = np.linspace(0.6, 1, 41)
    expected = [decisions(exact, threshold) for threshold in thresholds]
    assert [decisions(rechecked, threshold) for threshold in thresholds] == expected
    assert [decisions(unchecked, threshold) for threshold in thresholds] != expected


def test_nothing_is_estimated_that_the_store_holds_in_float32(models):
    embedder = models.embedder(SMALL_MODEL)
    exact = embedder.embed(TEXTS)
    vectors, recheck = estimated_vectors(TEXTS, embedder, models)
    assert recheck is None and (vectors == exact).all()
    assert embedder.stored(TEXTS, NumberFormat.BFLOAT16) == {}
