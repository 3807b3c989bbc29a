"""The default output is one screen that leads with the verdict, and hides no doubt."""

import json
import re
import shlex
from pathlib import Path

import polars as pl
import pytest

from cachelint.judge.fit import ESTIMATED_BASES
from cachelint.judge.rate_words import rate_figure, rate_in_words
from cachelint.judge.rates import rate_of
from tests.support.logs import SMALL, UNRELATED, Log, collapsed_log, completion, repeating_log

LABELLED = ("@sample", "--labels", "@sample", *SMALL)
A_SCREEN = 32


def unsure_log(size=30):
    log = Log()
    for number in range(size):
        origin = log.miss(f"How do I close account {number}?")
        log.hit(f"How can I close account {number}?", origin)
    return log


def many_faults():
    """Five causes, of which the leak is the smallest, in ten models."""
    log = Log()
    for number in range(9):
        fields = {"model": f"model-{number}", "tenant": "north"}
        origin = log.miss(f"Send {number + 10} euros to the bakery", **fields)
        log.hit(f"Send {number + 50} euros to the bakery", origin, **fields)
        log.hit(UNRELATED[number], origin, **fields)
    for text, answer in (("Is the shop open?", ""), ("Is the pool open?", {"error": "Timed out"})):
        origin = log.miss(text, answer, tenant="north")
        for _ in range(2):
            log.hit(text, origin, tenant="north")
    origin = log.miss("Tell me a story", completion("Once upon", "cut", "length"), tenant="north")
    log.hit("Tell me a story", origin, tenant="north")
    log.hit("What is my plan?", log.miss("What is my plan?", tenant="north"), tenant="south")
    return log


def counts_by_cause(out):
    section = out.partition("Wrong hits by cause\n")[2].partition("\n\n")[0]
    return [(int(count), text) for count, text in re.findall(r"(?m)^ {0,2}~?(\d+) (\S+)", section)]


def printed_commands(out):
    return [shlex.split(line)[1:] for line in out.splitlines() if line.startswith("  cachelint ")]


@pytest.mark.parametrize(
    ("command", "verdict", "only_verbose"),
    [
        ("audit", "296 of 325 hits were wrong", "give --erasures FILE"),
        ("replay", "extract serves no wrong hit", "glm-4.6-thinking: 100 requests"),
        ("overlap", "raw (before extraction). No threshold would do", "AUC"),
        ("gate", 'The policy "raw" failed the gate', "passed hit-rate"),
    ],
)
def test_one_screen_that_leads_with_the_verdict(cli, command, verdict, only_verbose):
    brief, verbose = cli(command, *LABELLED), cli(command, *LABELLED, "--verbose")
    assert brief.text.startswith(verdict) and verbose.text.startswith(verdict)
    assert len(brief.out.splitlines()) <= A_SCREEN
    assert len(re.findall(r"(?m)^─+$", brief.out)) == 1
    assert only_verbose in verbose.text and only_verbose not in brief.text
    assert brief.code == verbose.code
    assert printed_commands(brief.out)


def test_causes_add_up_and_a_leak_comes_first(cli, ask, write):
    log = write(many_faults()), "--no-model"
    result, out = ask("audit", *log), cli("audit", *log).out
    shown = counts_by_cause(out)
    assert len(result["causes"]) > len(shown) and shown[0] == (1, "cross-tenant,")
    assert sum(count for count, _ in shown) == result["wrong"] == 15
    assert sum(cause["hits"] for cause in result["causes"]) == 15
    assert "The first 6 of 10" in out and len(result["by"]["model"]) == 10

    hiding = cli("audit", *log, "--ignore", "cross-tenant")
    assert sum(count for count, _ in counts_by_cause(hiding.out)) == 15
    assert "1 under rules that --select or --ignore hides" in hiding.text


def test_what_a_flag_asks_for_is_shown(cli, write):
    log = write(many_faults()), "--no-model"
    flags = "--by", "model", "--by", "tenant", "--split-at", "2026-03-02T09:00:15Z"
    text = cli("audit", *log, *flags, "--select", "empty-answer,cross-role,refusal-cached").text
    for part in (
        "model-8 2",
        "south 1 1",
        "Before and after",
        "error empty-answer: 2 wrong hits",
        "cross-role could not be checked: log the column role.",
        "refusal-cached found nothing.",
    ):
        assert part in text


def test_what_went_unchecked_is_said_without_verbose(cli, write):
    log = repeating_log(1)
    log[-1]["request_body"] = None
    path = write(log)
    text = cli("audit", path, "--no-model").text
    assert re.search(r"Not checked: 1 hit with a blank or cut body;.* \d+ skipped rules", text)
    verbose = cli("audit", path, "--no-model", "--verbose").text
    assert "Skipped until a column is logged: cross-tenant (tenant)" in verbose
    assert "Not replayed: 1 request" in cli("replay", path, "--policy", "exact", *SMALL).text
    assert "skipped rules (cross-" in cli("gate", path, "--policy", "exact").text


@pytest.mark.parametrize("command", ["audit", "replay", "overlap", "gate"])
@pytest.mark.parametrize("verbose", [[], ["--verbose"]])
def test_an_unknown_rate_is_not_zero(cli, write, command, verbose):
    policy = [] if command == "audit" else ["--policy", "raw", "--threshold", "0.99"]
    result = cli(command, write(unsure_log(1)), "--no-model", *SMALL, *policy, *verbose)
    assert "unknown" in result.text
    assert not re.search(r"(?<![\d.-])0%(?: +0-| \(| of)", result.text)


def test_a_rate_of_zero_is_explained_beside_a_leak(cli, write):
    log = Log()
    log.hit("What is my plan?", log.miss("What is my plan?", tenant="north"), tenant="south")
    text = cli("audit", write(log), "--no-model").text
    assert text.startswith("1 of 1 hit was wrong, with 1 leaked answer. False-positive rate, which")


@pytest.mark.parametrize(
    ("counts", "figure", "words"),
    [
        ({"rule wrong": 5, "identical correct": 95}, "5.0%", "5.0%"),
        ({"model wrong": 5, "identical correct": 95}, "~5.0%", "an estimated 5.0%"),
        ({"answers correct": 100}, "~0%", "an estimated 0%"),
        ({"model wrong": 1, "model unsure": 30, "model correct": 69}, "?", "an unknown share"),
        ({"rule unsure": 1, "identical correct": 99}, "<5.5%", "under 5.5%"),
        ({"rule unsure": 70, "rule wrong": 30}, ">21.2%", "over 21.2%"),
    ],
)
def test_a_rate_says_how_well_it_is_known(counts, figure, words):
    rows = [key.split() for key, count in counts.items() for _ in range(count)]
    verdicts = pl.DataFrame(rows, ["basis", "verdict"], orient="row").with_columns(
        fit="verdict",
        fit_basis="basis",
        expected_wrong=(pl.col("verdict") == "wrong").cast(pl.Float64),
        undecided=(pl.col("verdict") == "unsure") | pl.col("basis").is_in(ESTIMATED_BASES),
        sample_weight=pl.lit(None, pl.Float64),
        band=pl.lit(None, pl.Int32),
        luck=0.0,
        **dict.fromkeys(["leak", "stale", "unfit", "past_budget"], False),
    )
    rate = rate_of(verdicts)
    assert (rate_figure(rate), rate_in_words(rate)) == (figure, words)


def test_the_gate_folds_failing_models_but_no_leak_and_no_budget(cli, write):
    log = Log()
    for number in range(6):
        fields = {"model": f"model-{number}", "tenant": "north"}
        for amount in range(8):
            log.miss(f"Please send {amount + 10} euros to the bakery on the corner", **fields)
    for tenant in ("north", "south"):
        log.miss("What is my plan?", model="plans", tenant=tenant)
    flags = write(log), "--threshold", "0.7", "--no-model", *SMALL, "--budget", "model-5=1%"
    result = cli("gate", *flags, "--junit", "gate.xml", "--summary", "gate.md")
    assert "failed leaks" in result.text and "failed model model-5" in result.text
    assert "model model-3" not in result.text and "Also failed:" in result.text
    checks = json.dumps(cli("gate", *flags, "--format", "json").json["checks"])
    for whole in (checks, Path("gate.xml").read_text(), Path("gate.md").read_text()):
        assert "model model-3" in whole


@pytest.mark.parametrize("command", ["audit", "replay", "overlap", "gate"])
@pytest.mark.parametrize("log", [collapsed_log, unsure_log, repeating_log])
def test_the_next_command_runs_as_printed(cli, write, command, log):
    Path("my policy.toml").write_text('format_version = 1\nname = "ours"\nbased_on = "extract"')
    policy = [] if command == "audit" else ["--policy", "my policy.toml", "--threshold", "0.9"]
    out = cli(command, write(log(), "my log.parquet"), "--no-model", *SMALL, *policy).out
    assert printed_commands(out) or command == "gate"
    for words in printed_commands(out):
        assert "--no-model" in words
        result = cli(*words, stdin=b"q")
        assert result.out and result.code != 2, result.text
