import json
import sys
from datetime import timedelta
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.support.logs import SMALL, UNRELATED, Log, chat, collapsed_log, frame_of, repeating_log

APP = """
import json

def key_text(request):
    text = request["messages"][-1]["content"]
    return json.loads(text)["text"] if text.startswith("{") else text
"""
BRIEF = "Translate the text for the spring catalogue of our museum shop, and keep the tone. " * 20


@pytest.fixture
def app(write):
    log = repeating_log(8)
    for text in UNRELATED * 4:
        log.miss(json.dumps({"brief": BRIEF, "text": text}), model="translator")
    Path("policy.toml").write_text(
        'format_version = 1\nembed = "shop:key_text"\nscope = ["model"]\n'
    )

    def with_code(code=APP):
        sys.modules.pop("shop", None)
        Path("shop.py").write_text(code)
        return "gate", write(log), "--policy", "policy.toml", *SMALL

    return with_code


BROKEN = APP.replace('json.loads(text)["text"]', "text")


def test_one_changed_line_turns_the_gate_red_and_names_the_workload(cli, ask, app):
    assert cli(*app()).code == 0
    assert cli(*app(BROKEN)).code == 1
    failed = [each["name"] for each in ask(*app(BROKEN))["checks"] if not each["passed"]]
    assert any(name.startswith("workload translator/") for name in failed)


def test_a_function_that_raises_names_the_request_and_no_text(cli, app):
    result = cli(*app(APP.replace('["text"]', "[text]")))
    result.refused("KeyError", "shop.py, line 6", "r0090")
    assert "museum" not in result.err


def test_outputs_hold_no_text_and_repeat_to_the_byte(cli, app):
    def outputs():
        printed = [
            cli(*app(BROKEN), "--format", format, "--junit", "j.xml", "--summary", "s.md").out
            for format in ("table", "json", "csv")
        ]
        return [*printed, Path("j.xml").read_text(), Path("s.md").read_text()]

    first = outputs()
    assert first == outputs()
    assert not any(
        word in text for text in first for word in ("museum", "Ferries", "got from the model")
    )
    assert (
        ElementTree.parse("j.xml").find(".//testcase[@name='false-positive-rate']/failure")
        is not None
    )


def test_a_baseline_lists_what_turned_wrong_and_waivers_expire(cli, ask, app):
    flags = ("--baseline", "baseline.toml", "--max-false-positive-rate", "100%")
    cli(*app(), *flags).refused("--update-baseline")
    assert cli(*app(), *flags, "--update-baseline").code == 0
    clean = Path("baseline.toml").read_text()
    turned = ask(*app(BROKEN), *flags)["checks"][-1]["ids"]
    assert (len(turned), turned[0]) == (36, "r0091")
    for year, code in ((2001, 1), (2999, 0)):
        waivers = (
            f'[[waivers]]\nid = "{name}"\nreason = "Known"\nexpires = {year}-01-01\n'
            for name in turned
        )
        Path("baseline.toml").write_text(clean + "".join(waivers))
        assert cli(*app(BROKEN), *flags).code == code
    cli(*app(BROKEN), *flags, "--update-baseline")
    assert Path("baseline.toml").read_text().count("Known") == 36
    Path("baseline.toml").write_text(clean + '[[waivers]]\nid = "r0091"\n')
    cli(*app(), *flags).refused("reason")


@pytest.mark.parametrize(("hits", "code"), [(71, 3), (72, 0)])
def test_the_upper_end_decides_a_pass(cli, write, hits, code):
    result = cli("gate", write(repeating_log(hits, UNRELATED[:1])), "--policy", "exact")
    assert result.code == code
    assert ("more requests would settle it" in result.text) == (code == 3)


def test_the_sample_fails_raw_and_is_too_small_to_pass_the_fix(cli):
    assert cli("gate", "@sample", "--policy", "raw").code == 1
    assert cli("gate", "@sample", "--policy", "fingerprint").code == 3
    assert (
        cli("gate", "@sample", "--policy", "fingerprint", "--max-false-positive-rate", "10%").code
        == 0
    )


def test_a_small_bad_model_cannot_hide_in_a_good_total(ask, write):
    log = repeating_log(100)
    for number in range(8):
        log.miss(chat("Who are you?", f"You are persona {'abcdefgh'[number]}."), model="rare")
    flags = ("gate", write(log), "--policy", "redisvl", "--set", 'scope=["model"]', *SMALL)
    outcomes = {each["name"]: each["outcome"] for each in ask(*flags)["checks"]}
    assert (outcomes["false-positive-rate"], outcomes["model rare"]) == ("passed", "failed")
    assert ask(*flags, "--budget", "rare=100%")["passed"]


def test_one_leak_fails(ask, write):
    log = repeating_log(30, tenant="a")
    log.miss(UNRELATED[0], tenant="b")
    failed = [
        (each["name"], each["ids"])
        for each in ask("gate", write(log), *SMALL)["checks"]
        if not each["passed"]
    ]
    assert failed == [("leaks", ["r0310"])]


@pytest.mark.parametrize(
    ("flags", "outcome"),
    [
        ((), "failed"),
        (("--max-stale-rate", "9%"), "failed"),
        (("--max-stale-rate", "10%"), "passed"),
    ],
)
def test_ten_stale_hits_in_a_hundred(cli, write, flags, outcome):
    log = repeating_log(9)
    late = [log.miss(text, after=timedelta(hours=2))["request_id"] for text in UNRELATED]
    policy = "--policy", "exact", "--max-age", "default=1h"
    result = cli("gate", write(log), *policy, *flags, "--format", "json")
    (stale,) = (each for each in result.json["checks"] if each["name"] == "stale")
    assert (stale["value"], stale["outcome"]) == (0.1, outcome)
    assert (result.code, stale["ids"]) == ((1, late) if outcome == "failed" else (0, []))


def test_too_few_hits_never_pass(cli, write):
    assert cli("gate", write(collapsed_log()), "--policy", "exact").code == 3
    assert (
        cli("gate", write(repeating_log()), "--policy", "exact", "--min-hit-rate", "95%").code == 1
    )


def test_a_policy_is_not_passed_by_its_own_verifier(cli, write):
    log = Log()
    log.miss("How do I reset my password?")
    for _ in range(90):
        log.miss("How can I reset my password?")
    result = cli("gate", write(log), "--policy", "verify", *SMALL)
    assert (result.code, "more labels" in result.text) == (3, True)


def test_an_empty_or_missing_log(cli, write):
    Path("empty.jsonl").touch()
    assert (
        cli("gate", "empty.jsonl").code
        == cli("gate", write(frame_of(collapsed_log()).clear())).code
        == 3
    )
    cli("gate", "nowhere.parquet").refused("matches no file")
    cli("gate").refused("nothing to check")


@pytest.mark.parametrize(("unreadable", "code"), [(1, 0), (5, 3)])
def test_unreadable_rows_count_once_they_could_change_the_outcome(cli, unreadable, code):
    Path("log.jsonl").write_text(frame_of(repeating_log()).write_ndjson() + "{oops\n" * unreadable)
    assert cli("gate", "log.jsonl", "--policy", "exact").code == code


def test_the_starter_set(ask):
    raw, fixed = (
        ask("gate", "--golden", "@starter", "--policy", name, *SMALL)
        for name in ("raw", "fingerprint")
    )
    assert (raw["passed"], fixed["passed"]) == (False, True)
    assert fixed["checks"][1]["value"] > 0
    assert not ask(
        "gate", "--golden", "@starter", "--policy", "fingerprint", "--max-missed-rate", "0"
    )["passed"]


def test_golden_pairs_from_a_spreadsheet(ask, cli):
    Path("pairs.csv").write_text(
        "Text A;Text B;Verdict\r\nAdd 2 and 3;Add 2 and 4;Wrong\r\n;;\r\nHi;Hi;correct\r\n",
        "utf-8-sig",
    )
    flags = ("gate", "--golden", "pairs.csv", *SMALL)
    assert ask(*flags, "--threshold", "0.5")["checks"][0]["ids"] == ["case 1"]
    Path("pairs.csv").write_text("a,b,verdict\n")
    assert cli(*flags).code == 3
    Path("pairs.csv").write_text("a,b,verdict\nx,y,dunno\n")
    cli(*flags).refused("case 1")


def test_an_empty_log_does_not_hide_a_failed_golden_set(cli, write):
    Path("empty.jsonl").touch()
    for log in ("empty.jsonl", write(frame_of(collapsed_log()).clear())):
        assert cli("gate", log, "--golden", "@starter", "--policy", "raw", *SMALL).code == 1
        assert cli("gate", log, "--golden", "@starter", "--policy", "exact").code == 3


def test_a_golden_set_does_not_pass_a_policy_that_never_serves(cli):
    flags = "gate", "--golden", "@starter", "--policy", "exact"
    assert cli(*flags).code == 0
    result = cli(*flags, "--set", "cache=false")
    assert (result.code, "never serves" in result.text) == (3, True)


def test_a_file_that_was_left_out_could_hold_anything(cli, write):
    Path("logs").mkdir()
    write(repeating_log(), "logs/monday.parquet")
    assert cli("gate", "logs", "--policy", "exact").code == 0
    Path("logs/tuesday.avro").write_bytes(b"Obj\x01\x00\xff" * 50)
    assert cli("gate", "logs", "--policy", "exact").code == 3
