from dataclasses import replace
from pathlib import Path

import pytest

from cachelint.cli.policy_options import write_policy
from cachelint.pipeline import LivePolicy, load_policy
from cachelint.pipeline.policy_file import built_in_policies
from tests.support.logs import SMALL, UNRELATED, Log, chat

BRIEF = "Translate the text for the spring catalogue of our museum shop, and keep the tone. " * 9


@pytest.mark.parametrize("name", built_in_policies())
def test_a_built_in_policy_comes_back_as_it_was(name):
    policy = load_policy(name, threshold=0.9)
    write_policy(Path("saved.toml"), policy)
    assert load_policy("saved.toml") == policy


def test_so_do_workloads_and_durations():
    policy = load_policy("redisvl", settings={"ttl": "1.5s", "verifier": "llm"})
    variants = {"a": replace(policy, ttl=None, threshold=0.7), "b": replace(policy, cache=False)}
    policy = replace(policy, workloads=variants)
    write_policy(Path("saved.toml"), policy)
    assert load_policy("saved.toml") == policy


@pytest.mark.parametrize("command", ["replay", "gate"])
def test_the_templates_that_were_used_can_be_deployed(cli, write, command):
    log = Log()
    for text in UNRELATED * 9:
        log.miss(f"{BRIEF}\n\n{text}")
    flags = command, write(log), "--no-model", *SMALL, "--policy"
    assert "--save-policy" in cli(*flags, "extract").text
    assert "--save-policy" not in cli(*flags, "raw").text
    assert cli(*flags, "extract", "--save-policy", "live.toml").code == 0
    assert "--save-policy" not in cli(*flags, "live.toml").text
    assert "museum" not in Path("live.toml").read_text()
    live = LivePolicy(load_policy("live.toml"))
    key = live.key(chat(f"{BRIEF}\n\nA new sentence."), {"model": "small"})
    assert "museum" not in key.text
    cli(*flags, "live.toml", "--save-policy", "live.toml").refused("it is an input")


def test_only_one_policy_can_be_saved(cli):
    cli("replay", "@sample", "--save-policy", "live.toml").refused("one --policy")
