"""Tuning an app whose system prompt holds its caller's name, a plan and retrieved documents."""

from pathlib import Path

from cachelint.pipeline import load_policy
from cachelint.tune.loosening import Loosening, best_loosening
from tests.support.logs import SMALL
from tests.support.rag_log import NAMES, rag_log


def tuned(ask, write, **how):
    log, keys = rag_log(**how)
    result = ask("tune", write(log), "--labels", write(keys, "keys.parquet"), "--no-model", *SMALL)
    variants = load_policy("policy.toml").workloads.values() if result["supported"] else ()
    return result, list(variants)


def test_what_does_not_matter_is_left_out_of_the_key(ask, write):
    result, (policy,) = tuned(ask, write)
    assert (len(policy.ignore_slots), policy.documents) == (2, "ignore")
    assert result["later"]["hits"] > 140 > 10 > result["fingerprint"]["hits"]
    assert not any(name in Path("policy.toml").read_text().split() for name in NAMES)


def test_a_slot_that_changes_the_answer_stays_in_the_key(ask, write):
    result, (policy,) = tuned(ask, write, plan_matters=True)
    assert len(policy.ignore_slots) == 1
    assert (result["later"]["hits"] > 130, result["later"]["wrong"]) == (True, 0)


def test_an_answer_that_greets_its_caller_is_never_stored_for_others(ask, write):
    slots = 'ignore_slots=["system 0", "system 1"]'
    flags = "--policy", "fingerprint", "--set", slots, "--set", "documents=ignore", *SMALL

    def hits(**how):
        log = write(rag_log(**how)[0])
        return ask("replay", log, *flags, "--no-model")["policies"][0]["hits"]

    assert (hits(), hits(greets=True)) == (300 - 18, 0)


def test_the_search_finds_the_harmless_slot_among_two_that_matter():
    def worth(loosening):
        hits = 100 if "name" in loosening.slots else 5
        return -hits * len(loosening.slots & {"plan", "region"}) or hits

    everything = Loosening(frozenset({"name", "plan", "region", "idle"}), "ignore")
    assert best_loosening(everything, worth) == Loosening(frozenset({"name"}))
