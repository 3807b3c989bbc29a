import json
from pathlib import Path

import polars as pl
import pytest

from tests.support.logs import SMALL, UNRELATED, Log, chat, collapsed_log, repeating_log


def test_the_sample_gets_its_verdicts_and_causes(ask):
    ask("audit", "@sample", "--hits", "found.parquet")
    ask("audit", "@sample", "--labels", "@sample", "--hits", "true.parquet")
    found, truth = pl.read_parquet("found.parquet"), pl.read_parquet("true.parquet")
    assert found.columns[:7] == [
        "request_id",
        "origin_id",
        "verdict",
        "kind",
        "basis",
        "cause",
        "p_wrong",
    ]
    assert (truth["verdict"] == "wrong").sum() == 296
    assert ((found["verdict"] == "wrong") != (truth["verdict"] == "wrong")).sum() <= 3
    causes = dict(
        found.filter(verdict="wrong").group_by("model").agg(pl.col("cause").mode().first()).rows()
    )
    assert causes.items() >= {
        "DeepSeek V4 Flash": "json-template",
        "glm-4.6-thinking": "long-system-prompt",
        "gpt-oss-120b": "shared-prefix",
    }.items()  # fmt: skip


def test_a_healthy_log_is_clean(ask, write):
    result = ask("audit", write(repeating_log()), "--no-model")
    assert (result["correct"], result["findings"], result["basis"]) == (120, [], "identical")
    assert result["interval"] == [0, pytest.approx(1 - 0.025 ** (1 / 120))]
    assert {"rule": "cross-tenant", "reason": "log the column tenant"} in result["skipped"]


def paraphrased():
    log = Log()
    log.hit("How can I reset my password?", log.miss("How do I reset my password?"))
    return log


def test_unsure_is_no_all_clear(ask, cli, write):
    result = ask("audit", write(paraphrased()), "--no-model")
    assert (result["unsure"], result["interval"]) == (1, [0, 1])
    assert cli("audit", "log.parquet", "--no-model", "--fail-on", "error").code == 3


def test_the_model_moves_the_rate_and_not_the_interval(ask, write):
    result = ask("audit", write(paraphrased()), *SMALL)
    assert (result["correct"], result["basis"], result["interval"]) == (1, "model", [0, 1])


@pytest.mark.parametrize("settings", [{"temperature": 0.2}, {"seed": 4}, {"unheard_of": True}])
def test_sampling_settings_alone_are_unsure(ask, write, settings):
    log = Log()
    log.hit(chat("Hello?", **settings), log.miss("Hello?"))
    assert ask("audit", write(log), "--no-model")["unsure"] == 1


def test_one_line_in_47_kb(ask, write):
    filler = " ".join(f"Clause {number}. {UNRELATED[number % 10]}" for number in range(400))
    log = Log()
    origin = log.miss(f"{filler} The tenant may sublet the flat. {filler}")
    log.hit(f"{filler} The tenant may not sublet the flat. {filler}", origin)
    assert ask("audit", write(log), *SMALL)["wrong"] == 1


def test_hits_of_an_unknown_origin_are_compared_with_each_other(ask, write):
    result = ask("audit", write(collapsed_log()[1:]), "--no-model")
    assert (result["wrong"], result["correct"], result["unknown_origins"]) == (8, 0, 9)


def test_a_label_settles_mismatch_and_not_a_leak(ask, write):
    log = collapsed_log(tenant="a")
    log[1]["tenant"] = "b"
    Path("labels.csv").write_text(
        "request_id,origin_id,correct\nr0001,r0000,yes\nr0002,r0000,yes\n"
    )
    result = ask("audit", write(log), "--labels", "labels.csv", "--no-model")
    assert (result["mismatched"], result["leaks"], result["correct"]) == (7, 1, 1)
    assert result["findings"][0]["rule"] == "cross-tenant"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("request_id,answer_key\nelsewhere,a\n", "belong to this log"),
        ("request_id,answer_key\nr0001,a\nr0001,b\n", "two ways"),
        ("request_id,correct\nr0001,perhaps\n", "row 1"),
        ("request_id,correct,sampling_probability\nr0001,yes,30\n", "sampling_probability"),
    ],
)
def test_bad_labels_are_refused(cli, write, text, words):
    Path("labels.csv").write_text(text)
    cli("audit", write(collapsed_log()), "--labels", "labels.csv").refused(words)


def test_select_ignore_and_fail_on(cli, ask, write):
    flags = ("audit", write(collapsed_log()), "--no-model")
    assert cli(*flags).code == 0
    assert cli(*flags, "--fail-on", "error").code == 1
    assert cli(*flags, "--fail-on", "error", "--ignore", "unrelated-request").code == 0
    assert cli(*flags, "--fail-on", "cross-tenant").code == 3
    for hiding in (("--ignore", "unrelated-request"), ("--select", "empty-answer")):
        cli(*flags, "--fail-on", "unrelated-request", *hiding).refused("could never trip")
    assert ask(*flags, "--select", "empty-answer")["findings"] == []
    cli(*flags, "--select", "cross-tennant").refused("cross-tenant?")


def test_past_the_budget_a_sample_is_read(ask):
    result = ask("audit", "@sample", "--model", "support-bot", "--max-model-pairs", "3")
    assert result["past_model_budget"] > 0
    assert result["unsure"] >= result["past_model_budget"]


def test_the_summary_sets_cached_beside_fresh(ask, write):
    log = repeating_log(1, intent="sales")
    for row in log:
        row |= (
            {"feedback": "down", "latency_ms": 5}
            if row["cache_hit"]
            else {"feedback": "up", "latency_ms": 900, "miss_reason": "cold"}
        )
    result = ask("audit", write(log), "--no-model", "--by", "intent")
    assert {"measure": "mean feedback", "cached": 0, "fresh": 1} in result["cached_and_fresh"]
    assert result["miss_reasons"] == [{"reason": "cold", "misses": 10}]
    assert result["by"]["intent"][0]["value"] == "sales"


def test_explain_shows_the_difference_and_the_window(cli, write):
    filler = " ".join(UNRELATED) * 6
    log = Log()
    log.hit(f"{filler} Pay 15 euros.", log.miss(f"{filler} Pay 50 euros."))
    text = cli("explain", write(log), "r0001", *SMALL).text
    for part in (
        "[-50-]",
        "{+15+}",
        "equal words>",
        "stops reading here",
        "1.000 before extraction",
        "Verdict: wrong",
    ):
        assert part in text
    cli("explain", "log.parquet", "r0000").refused("was a miss", code=3)
    cli("explain", "log.parquet", "nobody").refused("no request")


def test_a_saved_case_is_masked_and_runs_in_the_gate(cli, write):
    log = Log()
    log.hit("Send 15 euros to ada@mail.example", log.miss("Send 50 euros to ada@mail.example"))
    for _ in range(2):
        cli("explain", write(log), "r0001", "--no-model", "--save-case", "golden.jsonl")
    case = json.loads(Path("golden.jsonl").read_text())
    assert case["verdict"] == "wrong" and "ada@" not in str(case)
    assert cli("gate", "--golden", "golden.jsonl", "--policy", "fingerprint").code == 0
    assert (
        cli(
            "gate", "--golden", "golden.jsonl", "--policy", "raw", "--threshold", "0.5", *SMALL
        ).code
        == 1
    )
