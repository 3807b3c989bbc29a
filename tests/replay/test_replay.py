import json
import random
from datetime import timedelta
from pathlib import Path

import pytest

from tests.support.logs import SMALL, UNRELATED, Log, chat, faq, repeating_log


@pytest.fixture
def replayed(ask, write):
    return lambda log, policy, *flags: ask(
        "replay", write(log), "--policy", policy, *SMALL, *flags
    )["policies"][0]


def test_two_layers_mend_the_incident(ask):
    raw, extract, fingerprint, exact = ask("replay", "@sample", "--labels", "@sample")["policies"]
    assert (raw["hits"], raw["wrong_hits"], raw["agreement_with_log"], raw["basis"]) == (
        325,
        296,
        1,
        "label",
    )
    assert extract["wrong_hits"] == fingerprint["wrong_hits"] == 0
    assert extract["hits"] > fingerprint["hits"] >= exact["hits"] > 0
    assert fingerprint["correct_hits_lost"] > 0
    assert fingerprint["wrong_hits_removed"] == 296
    assert fingerprint["saved_usd"] > 0


def test_no_threshold_helps_until_the_payload_is_extracted(ask):
    raw, extract = ask("overlap", "@sample", "--labels", "@sample", "--output", "plot.svg")[
        "policies"
    ]
    assert raw["summary"].startswith("No threshold would do")
    assert raw["auc"] < 0.7 < 0.95 < extract["auc"]
    assert raw["overlap"] > extract["overlap"]
    assert sum(extract["histogram"]["wrong"][:40]) > 100
    assert "threshold (0.95)" in Path("plot.svg").read_text()


@pytest.mark.parametrize(
    "field", ["tenant", "locale", "role", "knowledge_version", "config_version"]
)
def test_a_fix_keeps_within_every_scope_and_raw_does_not(replayed, field):
    log = Log()
    for value in "aba":
        log.miss("Who am I?", **{field: value})
    raw, fixed = replayed(log, "raw"), replayed(log, "fingerprint")
    assert (raw["hits"], raw["leaks"], fixed["hits"], fixed["leaks"]) == (2, 1, 1, 0)


def test_a_logged_hit_never_stores_its_logged_answer(replayed):
    log = Log()
    origin = log.miss(UNRELATED[0], "")
    log.hit(UNRELATED[1], origin)
    log.hit(UNRELATED[1], origin)
    assert (replayed(log, "exact")["hits"], replayed(log, "exact")["unfit"]) == (1, 0)


def test_expiry_and_invalidation(replayed):
    log = Log()
    for _ in range(4):
        log.miss("What does it cost?", source_ids="prices", after=timedelta(hours=1))
    Path("changes.csv").write_text("source_id,time\nprices,2026-03-02 10:30\n")
    assert replayed(log, "exact", "--set", "ttl=1h")["hits"] == 2
    assert replayed(log, "exact", "--changes", "changes.csv")["stale"] == 2
    tagged = replayed(log, "exact", "--changes", "changes.csv", "--set", "invalidate=true")
    assert (tagged["hits"], tagged["stale"]) == (2, 0)


def test_verify_serves_a_paraphrase_refuses_a_negation_and_does_not_grade_itself(replayed):
    log = Log()
    for text in (
        "Is ibuprofen safe for children?",
        "Is ibuprofen not safe for children?",
        "How do I reset my password?",
        "How can I reset my password?",
    ):
        log.miss(text)
    assert replayed(log, "extract", "--threshold", "0.9")["hits"] == 2
    result = replayed(log, "verify", "--threshold", "0.9")
    assert (result["hits"], result["verifier_calls"], result["unsure_hits"]) == (1, 2, 1)


def test_an_llm_verifier_has_a_cost(replayed, endpoint):
    log = Log()
    log.miss("How do I reset my password?")
    log.miss("How can I reset my password?")
    result = replayed(
        log, "verify", "--set", "verifier=llm", "--judge-url", endpoint.url, "--judge-model", "m"
    )
    assert (result["hits"], result["basis"], result["verifier_cost_usd"], len(endpoint.calls)) == (
        1,
        "model",
        0.0001,
        1,
    )


def test_an_llm_verifier_is_not_sent_the_names_in_slots(replayed, endpoint):
    log = Log()
    names = ["Marguerite", "Olusegun", "Henrietta", "Bartholomew", "Svetlana"] * 2
    for name, question in zip(names, UNRELATED, strict=True):
        system = f"You are the help desk of a bank. You are talking to {name}. Be brief and kind."
        log.miss(chat(f"{name} here. How do I reset my password?", system))
        log.miss(chat(f"{name} here. How can I reset my password?", system))
        log.miss(chat(question, system))
    judge = "--judge-url", endpoint.url, "--judge-model", "m"
    replayed(log, "verify", "--set", "verifier=llm", *judge)
    sent = str(endpoint.calls)
    assert "reset my password" in sent
    assert [name for name in names if name in sent] == []


def test_adaptive_keeps_its_budget(replayed, write):
    log, keys = faq(random.Random(0), 500)
    flags = ("--labels", write(keys, "labels.parquet"))
    adaptive = replayed(log, "adaptive", *flags, "--set", "error_budget=0.02")
    assert adaptive["error_rate"] <= 0.02
    assert adaptive["hits"] > replayed(log, "exact", *flags)["hits"]


def test_vectors_from_an_endpoint_are_fetched_once(ask, write, endpoint):
    endpoint.vector = lambda text: [3.0, 0.0] if "e" in text[:2] else [0.0, 2.0]
    log = Log()
    for text in ("Hello", "Halt", "Help"):
        log.miss(chat(text))
    for _ in range(2):
        result = ask(
            "replay",
            write(log),
            "--policy",
            "raw",
            "--no-model",
            "--embedder",
            "m",
            "--embedder-url",
            endpoint.url,
        )
        assert (result["policies"][0]["hits"], len(endpoint.calls)) == (1, 1)


def test_logged_vectors(ask, cli, write):
    log = Log()
    for text, vector in zip(UNRELATED, ([1, 0], [0, 1], [0.01, 1]), strict=False):
        log.miss(text, vector=json.dumps(vector))
    flags = ("--policy", "redisvl", "--no-model", "--embedder", "column:vector")
    (result,) = ask("replay", write(log), *flags)["policies"]
    assert (result["hits"], result["stands_in_for"]) == (1, None)
    log[1]["vector"] = None
    cli("replay", write(log), *flags).refused("r0001")


def test_a_stand_in_and_the_unit_are_named(cli, write):
    text = cli("replay", write(repeating_log(1)), "--policy", "redisvl", *SMALL).text
    for part in (
        "= 0.1 means cosine similarity 0.9",
        "stands in for redis/",
        "agrees with the log on 100%",
    ):
        assert part in text


def test_a_sample_is_the_latest_stretch(replayed):
    result = replayed(repeating_log(3), "exact", "--sample", "20")
    assert (result["requests"], result["hits"]) == (20, 10)


def test_the_pairs_that_the_model_read_stand_for_the_rest(ask, write):
    log = write(faq(random.Random(1), 120)[0])
    flags = "--policy", "extract", "--threshold", 1, "--max-model-pairs", 2500, *SMALL
    histogram = ask("overlap", log, *flags)["policies"][0]["histogram"]
    counted = sum(sum(histogram[each]) for each in ("correct", "wrong", "unsure"))
    assert counted == pytest.approx(119, rel=0.2)


def test_replay_and_overlap_count_the_same_wrong_hits(ask, write):
    log = Log()
    for tenant in "abc":
        log.miss("Who am I?", tenant=tenant)
    flags = write(log), "--policy", "raw", "--no-model", *SMALL
    replayed = ask("replay", *flags)["policies"][0]
    for figures in (replayed, ask("overlap", *flags)["policies"][0]["sweep"][0]):
        assert (figures["wrong_hits"], figures["mismatched_hits"]) == (2, 0)
