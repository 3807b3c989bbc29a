import gzip
import json
from pathlib import Path

import polars as pl
import pytest

from cachelint.log.loading import load_traffic
from cachelint.log.open import open_log
from cachelint.triage.diversity import diversity
from tests.support.gateways import as_lines, langfuse, litellm_spend_logs, rewritten
from tests.support.logs import collapsed_log, frame_of, sample

LOG = frame_of(collapsed_log())
CSV = LOG.write_csv()


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("log.parquet", b"not parquet at all", "Cannot read"),
        ("log.csv", CSV.encode("utf-16"), "UTF-8"),
        ("log.csv", CSV.replace("model,", "engine,", 1).encode(), "--map model=engine"),
        ("log.csv", CSV.replace("request_id", "model", 1).encode(), 'several "model"'),
        (
            "log.csv",
            LOG.with_columns(timestamp=pl.lit("01/02/2026 09:00")).write_csv().encode(),
            "01/02/2026",
        ),
        ("log.json", LOG.write_json().encode()[:-20], "not JSON"),
        ("log.jsonl.gz", gzip.compress(LOG.write_ndjson().encode())[:-30], "complete"),
    ],
    ids=range(7),
)
def test_one_line_names_the_cause(cli, name, content, words):
    Path(name).write_bytes(content)
    cli("diversity", name).refused(words)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["nowhere.parquet"], "matches no file"),
        (["@sample", "--since", "yesterday-ish"], "24h"),
        (["@sample", "--by", "colour"], "colour"),
        (["@sample", "--map", "modle=x"], "not a field"),
        (["@sample", "--gateway", "other"], "helicone"),
        (["postgres://127.0.0.1/db"], "not supported"),
    ],
)
def test_bad_usage(cli, flags, words):
    cli("diversity", *flags).refused(words)


def test_unreadable_rows_are_counted_with_the_first_reason(ask):
    Path("log.jsonl").write_text(LOG.write_ndjson() + '{"model": "sm\n[1]\n')
    result = ask("diversity", "log.jsonl")
    assert (result["requests"], result["unreadable_rows"]) == (10, 2)
    assert "line 11" in result["unreadable_reason"]


def test_a_flag_that_is_neither_true_nor_false_is_not_a_miss(ask):
    Path("log.csv").write_text(CSV.replace("true", "maybe", 1))
    assert "'maybe'" in ask("diversity", "log.csv")["unreadable_reason"]


def test_a_body_past_the_limit_is_unreadable(ask, write):
    log = collapsed_log()
    log[3]["request_body"] = "[" * 300 + "]" * 300
    assert "200 levels" in ask("audit", write(log), "--no-model")["unreadable_reason"]


def test_map_takes_paths_and_hit_values(ask, source):
    meta = pl.Series(
        json.dumps({"cache": {"state": "WARM" if hit else "COLD"}, "llm": ["big"]})
        for hit in LOG["cache_hit"]
    )
    flags = ["--map", "cache_hit=meta.cache.state == warm", "--map", "model=meta.llm[0]"]
    group = ask(
        "diversity", *source(LOG.drop("cache_hit", "model").with_columns(meta=meta)), *flags
    )["groups"][0]
    assert (group["model"], group["hits"]) == ("big", 9)


def test_a_prompt_cache_counter_is_no_hit(cli, write):
    cli("diversity", write(LOG.rename({"cache_hit": "prompt_cache_hit_tokens"}))).refused(
        'no "cache_hit"'
    )


def test_with_bodies_off_the_setting_is_named(cli, ask):
    off = {"proxy_server_request": {}, "response": {}}
    Path("log.jsonl").write_text(
        as_lines(each | off for each in rewritten(sample(), litellm_spend_logs))
    )
    assert ask("diversity", "log.jsonl")["status"] == "watch"
    cli("audit", "log.jsonl").refused("store_prompts_in_spend_logs", code=3)


def test_a_deleted_row_does_not_come_back(ask):
    rows = rewritten(sample(), langfuse)
    Path("log.jsonl").write_text(
        as_lines([rows[-1] | {"is_deleted": 1, "event_ts": "2030-01-01 00:00:00"}, *rows, rows[0]])
    )
    assert ask("diversity", "log.jsonl")["requests"] == 425


def test_inspect_says_what_a_missing_field_would_switch_on(ask, write):
    fields = {each["field"]: each for each in ask("inspect", write(LOG))["fields"]}
    assert fields["tenant"]["would_switch_on"] == ["cross-tenant"]
    assert (fields["model"]["read_from"], fields["model"]["filled"]) == ("model", 10)


def test_no_output_replaces_an_input(cli, write):
    before = (log := write(LOG)).read_bytes()
    cli("pull", log, "-o", log).refused("is an input")
    cli("audit", log, "--hits", log).refused("is an input")
    assert log.read_bytes() == before


def test_a_bad_cell_is_named_and_no_more(cli, write):
    cli("audit", write(collapsed_log(cost_usd="lots")), "--no-model").refused("cost_usd", "lots")
    Path("labels.csv").write_text("request_id,correct\nreq-0004,perhaps\n")
    cli("audit", "@sample", "--labels", "labels.csv").refused("correct", "perhaps")


def test_reading_a_source_again_counts_no_row_again(write):
    log = collapsed_log()
    log[3]["request_body"] = "[" * 300 + "]" * 300
    source = open_log(write(log))
    for _ in range(2):
        assert load_traffic(source).coverage.unreadable.rows == 1
        assert diversity(source).coverage.unreadable.rows == 1
    assert source.unreadable.rows == 1
