"""Production must not differ from its replay."""

import random
from dataclasses import replace

import pytest

from cachelint.errors import InputError
from cachelint.judge.judge import Judge
from cachelint.judge.settings import AuditSettings
from cachelint.log.open import open_log
from cachelint.models.models import Models
from cachelint.pipeline import LivePolicy, load_policy
from cachelint.pipeline.policy_file import built_in_policies
from cachelint.replay.lookups import traffic_for
from cachelint.replay.replay import serve
from tests.support.apps import Rag
from tests.support.logs import SMALL_MODEL, TOPICS, UNRELATED, Log, chat, completion, faq, sample

MODELS = Models(use_cache=False)
RAG = {"ignore_slots": ["system 0", "system 1", "system 2"], "documents": "ignore"}


def live_origins(policy, log):
    """For each request, the one whose answer a minimal cache gives it."""
    live, entries, origins = LivePolicy(policy, MODELS), [], []
    for at, row in enumerate(log):
        named = policy.scope if isinstance(policy.scope, tuple) else ()
        key = live.key(row["request_body"], dict.fromkeys(named) | {"model": row["model"]})
        vector = live.embed(key)
        near = [
            (round(float(vector @ stored), 5), -origin, other)
            for origin, other, stored in entries
            if other.scope_key == key.scope_key
        ]
        best = max(near, key=lambda each: each[:2], default=None)
        if best and live.serves(key, best[2], best[0]):
            origins.append(-best[1])
            continue
        origins.append(at)
        if live.stores(row["response_body"], key):
            entries.append((at, key, vector))
    return origins


def replayed(policy, path):
    """The policy with the templates that its replay used, and the origins that it gave."""
    traffic = traffic_for(open_log(path), [policy])
    requests = serve(policy, Judge(traffic, AuditSettings(use_model=False), MODELS)).requests
    origins = requests["origin"].fill_null(requests["row"]).to_list()
    return replace(policy, templates=traffic.templates), origins


@pytest.mark.parametrize("name", sorted(set(built_in_policies()) - {"adaptive"}))
def test_every_built_in_policy(name, write):
    log, _ = faq(random.Random(1), 24)
    rules = "You answer for a museum. Keep every date exactly as the curator wrote it. " * 3
    for text in (*UNRELATED, UNRELATED[2]):
        log.miss(f"{rules}\nText: {text}")
    policy, origins = replayed(load_policy(name, SMALL_MODEL, 0.85), write(log))
    assert live_origins(policy, log) == origins
    assert origins != list(range(len(log)))


@pytest.mark.parametrize("name", ["extract", "verify"])
def test_with_no_saved_templates_only_repeats_are_served(name):
    log = sample().filter(model="gpt-oss-120b").rows(named=True)
    origins = live_origins(load_policy(name, SMALL_MODEL), [*log, log[3]])
    assert origins == [*range(len(log)), 3]


def test_an_answer_that_repeats_an_ignored_slot_is_not_stored(write):
    def greeting(text, name, plan):
        return f"{name}, {text}" if name < "F" else text

    log = Rag(answer=greeting, misses=60).log
    policy, origins = replayed(load_policy("fingerprint", settings=RAG), write(log))
    assert live_origins(policy, log) == origins
    served = {origin for at, origin in enumerate(origins) if origin != at}
    assert served and all(log[at]["user"] >= "user-5" for at in served)
    with pytest.raises(InputError, match="key"):
        LivePolicy(policy).stores(completion("Hello."))


def test_an_answer_that_breaks_its_schema_is_not_stored(write):
    schema = {"type": "object", "required": ["room"]}
    asked = {"type": "json_schema", "json_schema": {"name": "room", "schema": schema}}
    log = Log()
    for answer in ('{"hall": "Oak"}', '{"room": "Oak"}', '{"room": "Oak"}'):
        log.miss(chat("Which room is free?", response_format=asked), answer)
    careful = load_policy("fingerprint", settings={"store_unfit": False})
    policy, origins = replayed(careful, write(log))
    assert live_origins(policy, log) == origins == [0, 1, 1]


def test_documents_in_order_as_a_set_or_not_at_all(write):
    app, topic = Rag(misses=40), next(iter(TOPICS))
    a, b, c, d = (f"The handbook's {each} chapter is about nothing much." for each in "abcd")
    for documents in ([a, b, c], [c, a, b], [a, b, d]):
        app.miss(topic, "Aiko", "Tell me how to {}", documents)
    hits = {}
    for mode in ("ordered", "set", "ignore"):
        policy = load_policy("fingerprint", settings=RAG | {"documents": mode})
        hits[mode] = replayed(policy, write(app.log))[1][-3:].count(40) - 1
    assert hits == {"ordered": 0, "set": 1, "ignore": 2}
