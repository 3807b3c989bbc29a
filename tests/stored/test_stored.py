"""Files as each released format wrote them. They are never edited."""

import json
from datetime import date
from pathlib import Path

import pytest

from cachelint.gate.baseline import read_baseline
from cachelint.log.loading import load_traffic
from cachelint.log.open import open_log
from cachelint.pipeline import LivePolicy, load_policy
from tests.support.apps import DOCUMENTS, in_system
from tests.support.logs import START, Log, chat, sample

STORED = Path(__file__).parent


@pytest.fixture
def folder():
    """Every format has a version 1. Only policies have a later one."""
    return STORED / "v1"


def test_config(folder, ask):
    result = ask("gate", "@sample", "--policy", "exact", "--config", folder / "cachelint.toml")
    assert (result["requests"], result["checks"][0]["budget"]) == (60, 0.4)


def test_policy(folder):
    templates = load_policy(folder / "policy.toml").templates
    traffic = load_traffic(open_log("@sample", models=["DeepSeek V4 Flash", "gpt-oss-120b"]))
    requests = [traffic.requests[at] for at in traffic.rows.filter("selected")["request"]]
    assert all(
        0 < len(templates.extract(each).text) < len(each.question) - 500 for each in requests
    )


def test_a_version_1_policy_finds_its_workload_and_sees_line_breaks(folder):
    policy = LivePolicy(load_policy(folder / "policy.toml"))
    scope = {"model": "m", "tenant": "t"}
    body = sample().filter(model="support-bot")["request_body"][0]
    assert policy.policy.for_workload(policy.key(body, scope).workload).threshold == 0.82
    one, other = (policy.key(chat(f"Safe? -- old{gap}WHERE id = 5"), scope) for gap in " \n")
    assert not policy.serves(one, other, 1.0)


@pytest.fixture
def classifier():
    """A policy and weights that 0.1.0's `tune` wrote, and what its `LivePolicy` decided."""
    folder = STORED / "v1-classifier"
    lines = (folder / "decisions.jsonl").read_text().splitlines()
    return folder / "policy.toml", [json.loads(line) for line in lines]


def test_a_version_1_classifier_decides_as_it_did(classifier):
    path, decisions = classifier
    policy = LivePolicy(load_policy(path))
    keys = [policy.key(chat(each["question"]), {"model": "small"}) for each in decisions]
    assert [policy.answer_class(key, policy.embed(key)) for key in keys] == [
        (each["served_from"], each["filed_as"]) for each in decisions
    ]


def test_a_version_1_classifier_serves_the_second_question_of_each_class(classifier, ask, write):
    path, decisions = classifier
    log = Log()
    for each in decisions:
        log.miss(each["question"])
    result = ask("replay", write(log), "--policy", path, "--no-model")
    assert result["policies"][0]["hits"] == 6


def test_a_version_2_policy():
    policy = LivePolicy(load_policy(STORED / "v2" / "policy.toml"))
    documents = list(DOCUMENTS.values())[:3]
    first, same, other_plan = (
        policy.key(in_system("Why?", order, name, plan, START), {"model": "small"})
        for order, name, plan in (
            (documents, "Ada", "free"),
            (documents[::-1], "Bo", "free"),
            (documents, "Ada", "plus"),
        )
    )
    assert (policy.serves(same, first, 1.0), policy.serves(other_plan, first, 1.0)) == (True, False)


def test_baseline(folder, ask):
    path = folder / "baseline.toml"
    assert read_baseline(path).waived(date(2030, 1, 31)) == {"req-0004"}
    flags = "--model", "gpt-oss-120b", "--labels", "@sample", "--baseline", path
    result = ask("gate", "@sample", *flags)
    checks = {each["name"]: each["passed"] for each in result["checks"]}
    assert (checks["baseline"], checks["false-positive-rate"]) == (True, False)


def test_labels(folder, ask):
    flags = "--model", "support-bot", "--no-model", "--labels", folder / "labels.csv"
    result = ask("audit", "@sample", *flags)
    assert (result["wrong"], result["correct"]) == (1, 12 + 3)


def test_golden(folder, ask):
    result = ask("gate", "--golden", folder / "golden.jsonl", "--policy", "exact")
    assert [each["value"] for each in result["checks"]] == [0, 1]
