import json
import re
import shlex

import polars as pl
import pytest

from cachelint.errors import InputError
from cachelint.log.loading import load_traffic
from cachelint.log.open import open_log
from cachelint.render.words import coverage_keys
from tests.support.logs import UNRELATED, Log, collapsed_log, completion, frame_of


def fresh_log(**last_rows_fields):
    log = Log()
    for text in UNRELATED:
        log.miss(text)
    log[-1].update(last_rows_fields)
    return frame_of(log).drop("cache_hit")


@pytest.mark.parametrize(
    "fields",
    [
        {},
        {"cached_tokens": 12, "rate_limit_hit": False},
        {"meta": json.dumps({"usage": {"cache_read_input_tokens": 3}})},
        {"response_body": json.dumps(completion('{"cached": true}', "own-id"))},
    ],
)
def test_a_log_with_no_hit_column_is_all_misses(write, fields):
    traffic = load_traffic(open_log(write(fresh_log(**fields))), may_be_uncached=True)
    assert (traffic.coverage.requests, traffic.coverage.hits) == (10, 0)
    assert not traffic.rows["unflagged"].any()
    assert coverage_keys(traffic.coverage)["uncached"] is True


@pytest.mark.parametrize(
    "log",
    [
        frame_of(collapsed_log()).drop("cache_hit"),
        frame_of(collapsed_log())
        .rename({"cache_hit": "replayed"})
        .with_columns(response_body=pl.lit("One answer, with no id.")),
        fresh_log(fromCache=True),
        fresh_log(is_hit=1),
        fresh_log(served_by="cache"),
        fresh_log(similarity=0.97),
        fresh_log(request_id="abc_cache_hit1783296000.5"),
        fresh_log(headers=json.dumps({"x-cache-status": "Warm"})),
        fresh_log(meta={"gateway": {"result": "SEMANTIC HIT"}}),
        fresh_log(response_body=json.dumps(completion("Yes.", "own-id") | {"cached": True})),
    ],
    ids=range(10),
)
def test_any_sign_of_a_cache_asks_for_the_column(write, log):
    with pytest.raises(InputError, match=r"points to a cache.*--map"):
        load_traffic(open_log(write(log)), may_be_uncached=True)


@pytest.mark.parametrize("command", ["diversity", "collapse", "audit"])
def test_commands_about_logged_hits_ask_for_the_column(cli, source, command):
    cli(command, *source(fresh_log())).refused('no "cache_hit"', "--map")


HIT = pl.col("cache_hit")


@pytest.mark.parametrize(
    "columns",
    [
        {"cache_hit_layer": pl.when(HIT).then(pl.lit("redis"))},
        {"cache_hit_layer": pl.lit("redis"), "was_cached": HIT},
        {"meta": pl.struct(cache=pl.struct(hit=HIT, ttl=pl.lit(60)))},
    ],
)
def test_a_hint_works_when_it_is_followed(cli, ask, write, columns):
    log = write(frame_of(collapsed_log()).with_columns(**columns).drop("cache_hit"))
    hint = re.search(r"Try (.*) \(it has", cli("diversity", log).err)[1]
    assert ask("diversity", log, *shlex.split(hint))["hits"] == 9


@pytest.mark.parametrize(
    ("field", "lookalike"),
    [
        ("model", {"model_time": pl.lit(1.5)}),
        ("response_body", {"response_ms": pl.lit(80), "response_status": pl.lit("ok")}),
        ("cache_hit", {"cache_hit_layer": pl.lit("redis")}),
    ],
)
def test_a_column_whose_values_do_not_fit_is_no_hint(cli, write, field, lookalike):
    log = frame_of(collapsed_log()).drop(field).with_columns(**lookalike)
    cli("diversity", write(log)).refused(f"--map {field}=COLUMN")
