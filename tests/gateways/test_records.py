"""Records written after each gateway's source or documentation."""

import json
from pathlib import Path

import pytest

from cachelint.log.loading import load_traffic
from cachelint.log.open import open_log
from tests.support.gateways import (
    MAP,
    as_lines,
    as_table,
    litellm_payload,
    opentelemetry,
    rewritten,
)
from tests.support.logs import frame_of, repeating_log, sample
from tests.support.outcome import outcome

CASES = Path(__file__).with_name("cases")


def records(name):
    return [json.loads(line) for line in (CASES / f"{name}.jsonl").read_text().splitlines()]


@pytest.fixture(params=["files", "clickhouse"])
def log(request):
    """Records as the arguments that name them, in each of the two engines."""

    def in_a_file(rows):
        Path("log.jsonl").write_text(as_lines(rows))
        return ["log.jsonl"]

    if request.param == "files":
        return in_a_file
    return lambda rows: request.getfixturevalue("clickhouse").source(as_table(rows))


@pytest.mark.parametrize(
    ("case", "hits", "reason"),
    [("helicone-hit-rows", 30, "not the hit's own"), ("litellm-latest-turn", 3, "latest_turn")],
)
def test_a_log_without_the_hits_own_request_leaves_it_unchecked(
    ask, cli, log, case, hits, reason, monkeypatch
):
    source = log(records(case))
    result = ask("audit", *source, "--no-model")
    assert (result["hits"], result["unsure"]) == (hits, hits)
    assert reason in result["cut_reason"]
    for most_parsed in (1_000, 0):
        monkeypatch.setattr("cachelint.triage.reading.MAX_PARSED_ROWS", most_parsed)
        text = cli("diversity", *source).text
        assert " watch " in text
        assert reason in text


@pytest.mark.parametrize(
    "added",
    [{"metadata": {}}, {"temperature": 0}, {"messages": [{"role": "user", "content": "Hi"}] * 2}],
)
def test_a_spend_log_with_more_than_the_latest_turn_is_whole(ask, log, added):
    rows = records("litellm-latest-turn")
    for row in rows:
        row["proxy_server_request"] = json.dumps(json.loads(row["proxy_server_request"]) | added)
    assert ask("audit", *log(rows), "--no-model")["correct"] == 3


@pytest.mark.parametrize("old_answer", ["It costs 10.", "It costs 12."])
def test_an_entry_that_was_written_again_is_as_old_as_its_last_write(ask, log, old_answer):
    rows = records("bifrost-rewritten")
    rows[0]["output_message"] = rows[0]["output_message"].replace("It costs 10.", old_answer)
    flags = ["--no-model", "--max-age", "default=1h"]
    assert ask("audit", *log(rows), *flags)["correct"] == 1
    rows[2]["timestamp"] = "2027-01-03T12:00:00Z"
    rows[2]["output_message"] = rows[0]["output_message"]
    assert ask("audit", *log(rows), *flags)["stale"] == 1


@pytest.mark.parametrize(
    ("case", "key"), [("bifrost-id-only-on-hits", "entry-77"), ("kong-advanced", "key-9")]
)
def test_wrong_hits_are_found_with_the_key_that_their_store_takes(case, key):
    assert outcome(CASES / f"{case}.jsonl")["verdicts"] == ["wrong"] * 3
    hits = load_traffic(open_log(CASES / f"{case}.jsonl")).rows.filter("cache_hit")
    assert hits["cache_key"].to_list() == [key] * 3


def test_spans_that_differ_only_in_their_tool_call_have_different_answers(
    ask, clickhouse, monkeypatch
):
    rows = rewritten(sample().sort("timestamp").head(200), opentelemetry)
    for row in rows:
        attributes = row["SpanAttributes"]
        attributes |= {
            "gen_ai.completion.0.function_call.name": "reply",
            "gen_ai.completion.0.function_call.arguments": json.dumps(
                {"with": attributes["gen_ai.output.messages"]}
            ),
            "gen_ai.output.messages": json.dumps([{"role": "assistant", "parts": []}]),
        }
    Path("log.jsonl").write_text(as_lines(rows))
    table = clickhouse.table(as_table(rows, ["SpanAttributes"]), {"SpanAttributes": MAP})

    def answers(*source):
        return sum(group["unique_responses"] for group in ask("diversity", *source)["groups"])

    parsed = answers("log.jsonl")
    monkeypatch.setattr("cachelint.triage.reading.MAX_PARSED_ROWS", 0)
    in_clickhouse = answers(clickhouse.url, "--table", table, "--since", "2000-01-01")
    assert in_clickhouse == answers("log.jsonl") == parsed > 5


@pytest.mark.parametrize(
    ("on_hits", "verdict"), [("openai/gpt-4o", "correct"), ("openai/o3", "wrong")]
)
def test_litellms_provider_prefix_is_no_other_model(ask, log, on_hits, verdict):
    rows = [
        row | {"model": on_hits if row["cache_hit"] else "gpt-4o"}
        for row in rewritten(
            frame_of(repeating_log(2, tenant="shop", cost_usd=0.0)), litellm_payload
        )
    ]
    result = ask("audit", *log(rows), "--no-model")
    assert result[verdict] == result["hits"] > 0
