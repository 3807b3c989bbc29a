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
        ("log.csv", b"\x89PNG\r\n\x1a\n", "no header line"),
        ("log.csv", CSV.replace("model,", "engine,", 1).encode(), "--map model=engine"),
        ("log.csv", CSV.replace("request_id", "model", 1).encode(), 'several "model"'),
        (
            "log.csv",
            LOG.with_columns(timestamp=pl.lit("01/02/2026 09:00")).write_csv().encode(),
            "day or month",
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
        (["mysql://127.0.0.1/db"], "not supported"),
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
    assert 'row 2: "cache_hit"' in ask("diversity", "log.csv")["unreadable_reason"]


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


SECRET = "I am Maria and my diagnosis is private"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("log.csv", f"model,cache_hit,request_body,response_body\nm,{SECRET},q,a\n"),
        ("log.csv", f"model,cache_hit,timestamp,request_body,response_body\nm,1,{SECRET},q,a\n"),
        ("log.csv", f'model,cache_hit,response_body,request_body\nm,true,a,"{SECRET}'),
        ("log.csv", f"user,{SECRET},maria@example.com\nuser,b,c\n"),
        ("log.csv", f"user,{SECRET},{SECRET}\n"),
        ("log.json", f'[{{"request_body": "{SECRET}'),
        ("log.jsonl", f'{{"request_body": "{SECRET}'),
        ("log.jsonl.gz", SECRET),
        ("log.parquet", SECRET),
    ],
    ids=range(9),
)
def test_no_error_about_a_log_quotes_a_cell(cli, name, content):
    Path(name).write_text(content)
    result = cli("audit", name, "--no-model")
    result.refused(name)
    assert "maria" not in result.text.lower()


@pytest.mark.parametrize(
    ("flag", "content", "words"),
    [
        ("--labels", f"request_id,correct\nreq-0004,{SECRET}\n", 'row 1: "correct"'),
        ("--labels", f"request_id,correct\n{SECRET},yes\n{SECRET},no\n", "two ways"),
        ("--erasures", f"user,time\nu1,{SECRET}\n", 'row 1: "time"'),
    ],
    ids=range(3),
)
def test_no_error_about_a_small_table_quotes_a_cell(cli, write, flag, content, words):
    Path("table.csv").write_text(content)
    result = cli("audit", write(collapsed_log(user="u1")), "--no-model", flag, "table.csv")
    result.refused(words)
    assert "Maria" not in result.text


def test_reading_a_source_again_counts_no_row_again(write):
    log = collapsed_log()
    log[3]["request_body"] = "[" * 300 + "]" * 300
    source = open_log(write(log))
    for _ in range(2):
        assert load_traffic(source).coverage.unreadable.rows == 1
        assert diversity(source).coverage.unreadable.rows == 1
    assert source.unreadable.rows == 1
