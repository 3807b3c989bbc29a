import random
import tomllib
from pathlib import Path

import pytest

from tests.support.logs import SMALL, faq, repeating_log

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
    assert cli("gate", *labelled, *BUDGET, "--policy", "policy.toml").code == 0
    text = Path("policy.toml").read_text()
    assert tomllib.loads(text)["format_version"] == 1
    assert "password" not in text


def test_fresh_answers_stand_in_for_labels(cli, labelled):
    result = cli("tune", labelled[0], *BUDGET, *SMALL)
    assert "fresh answers were equal" in result.text
    assert cli(*result.out.splitlines()[-1].split()[1:]).code == 0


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
