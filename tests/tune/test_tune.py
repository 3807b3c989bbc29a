import json
import random
import shlex
import tomllib
from datetime import timedelta
from pathlib import Path

import pytest

from cachelint.pipeline import LivePolicy, load_policy
from cachelint.pipeline.policy_file import FORMAT_VERSION
from tests.support.logs import (
    SMALL,
    TOPICS,
    UNRELATED,
    Log,
    chat,
    completion,
    faq,
    frame_of,
    repeating_log,
)

BUDGET = ("--max-false-positive-rate", "3%")


@pytest.fixture
def labelled(write):
    log, keys = faq(random.Random(0), 700)
    return write(log), "--labels", write(keys, "labels.parquet")


def test_the_gate_accepts_what_tune_proposes(ask, cli, labelled):
    result = ask("tune", *labelled, *BUDGET, *SMALL, "--policy", "redisvl")
    assert result["later"]["requests"] == 350
    assert result["later"]["hits"] > 1.2 * result["fingerprint"]["hits"]
    assert result["later"]["interval"][1] <= 0.03
    advice = result["gateway_settings"]
    assert advice["value"] == pytest.approx(1 - advice["cosine_similarity"])
    advised = "--policy", "redisvl", "--threshold", advice["cosine_similarity"]
    assert cli("gate", *labelled, *BUDGET, *SMALL, *advised).code == 0
    assert cli("gate", *labelled, *BUDGET, "--policy", "policy.toml").code == 0
    text = Path("policy.toml").read_text()
    assert tomllib.loads(text)["format_version"] == FORMAT_VERSION
    assert "password" not in text


def test_no_setting_is_advised_where_none_keeps_the_budget(ask, cli, write):
    log = Log()
    for at in range(120):
        log.miss(chat("Where is my order?", seed=at % 2), tenant=f"shop {at % 3}")
    arguments = "tune", write(log), "--policy", "redisvl", "--no-model", *SMALL
    advice = ask(*arguments)["gateway_settings"]
    assert (advice["value"], advice["keeps_budget"]) == (None, False)
    text = cli(*arguments).text
    assert "at any threshold" in text
    assert "distance_threshold" not in text


def test_fresh_answers_stand_in_for_labels(cli, labelled):
    result = cli("tune", labelled[0], *BUDGET, *SMALL)
    assert "fresh answers were equal" in result.text
    gate = next(line for line in result.out.splitlines() if "cachelint gate" in line)
    assert cli(*gate.split()[1:]).code == 0


def test_later_labels_do_not_make_a_policy_bolder(ask, write):
    log, keys = faq(random.Random(0), 700)
    result = ask(
        "tune", write(log), "--labels", write(keys[350:], "labels.parquet"), *BUDGET, *SMALL
    )
    assert [each["policy"] for each in result["workloads"]] == ["fingerprint"]


def test_too_little_evidence_writes_nothing(cli, write):
    Path("policy.toml").write_text("mine")
    result = cli("tune", write(repeating_log(3)), "--max-false-positive-rate", "0.01")
    assert (result.code, "cannot support" in result.text) == (3, True)
    assert Path("policy.toml").read_text() == "mine"


def test_repeats_that_need_a_warm_cache_still_count(cli, write):
    log = repeating_log(3, [f"Where is order {number}?" for number in range(60)])
    assert cli("tune", write(log), "--no-model").code == 0
    assert cli("gate", "log.parquet", "--policy", "policy.toml").code == 0


def test_policy_and_set_are_read_and_checked(ask, cli, write):
    log = write(repeating_log(20))
    cli("tune", log, "--policy", "no-such-file.toml").refused("no policy")
    cli("tune", log, "--set", "nonsense=1").refused("nonsense")
    cli("tune", log, "--policy", "redisvl", "--set", "nonsense=1").refused("nonsense")
    cli("tune", log, "--set", "check=none").refused("chooses check")
    Path("mine.toml").write_text('format_version = 1\nbased_on = "raw"')
    result = ask("tune", log, "--policy", "mine.toml", "--no-model", *SMALL)
    assert result["gateway_settings"]["preset"] == "mine"
    assert cli("tune", log, "--set", "ttl=1h", "--no-model").code == 0
    assert load_policy("policy.toml").ttl == timedelta(hours=1)


def test_the_policy_is_refitted_on_all_the_traffic(ask, write):
    """An app that began in the later half has its template in the file."""
    log = repeating_log(20)
    brief = "Translate the text for the catalogue of our museum shop, and keep the tone. " * 9
    for text in UNRELATED * 3:
        log.miss(f"{brief}\n\n{text}")
    assert ask("tune", write(log), "--no-model")["refitted"]
    key = LivePolicy(load_policy("policy.toml")).key(chat(f"{brief}\n\nHello."), {"model": "small"})
    assert "museum" not in key.text


def test_with_no_labels_the_commands_that_it_names_prove_its_candidate(ask, cli, write):
    log, keys = faq(random.Random(0), 90)
    for number, row in enumerate(log):
        answer = f"{TOPICS[keys[number]['answer_key']]} Anything else, caller {'x' * number}?"
        row["response_body"] = json.dumps(completion(answer, f"id-{number}"))
    path = write(frame_of(log).drop("cache_hit"))
    flags = "tune", path, "--max-false-positive-rate", "20%", *SMALL
    result = ask(*flags)
    candidate = result["candidate"]
    assert candidate["hits"] > 90 - len({row["request_body"] for row in log})
    label, gate = (shlex.split(candidate[name])[1:] for name in ("label_command", "gate_command"))
    assert candidate["outcome"] == "undecided"
    assert cli(*label, stdin=b"y" * 90).code == 0
    assert cli(*gate).code == 0
    assert ask(*flags, "--labels", "labels.csv")["candidate"]["outcome"] == "passed"
