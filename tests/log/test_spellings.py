"""One log, rewritten one change at a time, gives the same counts and verdicts.

CACHELINT_TEST_LOG names another Parquet log to rewrite than the sample.
"""

import gzip
import json
import os
from functools import cache
from pathlib import Path

import polars as pl
import pytest
from xopen import xopen

from cachelint.common.bundled import SAMPLE_LOG
from tests.support.gateways import GATEWAYS, as_lines, as_table, helicone, rewritten
from tests.support.outcome import outcome
from tests.support.shapes import SHAPES, reshaped

ORIGINAL = os.environ.get("CACHELINT_TEST_LOG", SAMPLE_LOG)
LOG = pl.read_parquet(ORIGINAL)
expected = cache(lambda: outcome(ORIGINAL))


def test_the_original_has_wrong_and_correct_hits_to_keep():
    assert {"wrong", "correct"} <= set(expected()["verdicts"])


def assert_nothing_is_lost(found, gateway):
    if gateway is helicone:  # It loses each hit's own request, so none can be cleared.
        assert len(found["verdicts"]) == len(expected()["verdicts"])
        assert "correct" not in found["verdicts"]
    else:
        assert found == expected()


@pytest.mark.parametrize("gateway", GATEWAYS)
def test_gateway_in_a_file(gateway, ask):
    Path("log.jsonl").write_text(as_lines(rewritten(LOG, gateway)))
    assert_nothing_is_lost(outcome("log.jsonl"), gateway)
    assert ask("inspect", "log.jsonl")["gateway"] == GATEWAYS[gateway][0]


@pytest.mark.parametrize("gateway", GATEWAYS)
def test_gateway_in_clickhouse(gateway, clickhouse):
    types = GATEWAYS[gateway][1]
    table = clickhouse.table(as_table(rewritten(LOG, gateway), types), types)
    assert_nothing_is_lost(outcome(clickhouse.url, table=table), gateway)


@pytest.mark.parametrize("shape", SHAPES)
def test_body_shape(shape, write, clickhouse):
    log = reshaped(LOG, shape)
    assert outcome(write(log)) == expected()
    assert outcome(clickhouse.url, table=clickhouse.table(log)) == expected()


def test_nested_columns(write):
    bodies = {
        name: pl.Series(map(json.loads, LOG[name])) for name in ("request_body", "response_body")
    }
    assert outcome(write(LOG.with_columns(**bodies))) == expected()


def test_row_order(write):
    assert outcome(write(LOG.sample(fraction=1, shuffle=True, seed=1))) == expected()


def _csv(log=LOG, **options):
    return log.write_csv(**options).encode()


def _with(**columns):
    return _csv(LOG.with_columns(**columns))


_TIME, _HIT = pl.col("timestamp"), pl.col("cache_hit")
FILES = {
    "log.csv": _csv,
    "log.tsv": lambda: _csv(separator="\t"),
    "log.csv.gz": lambda: gzip.compress(_csv(), 1),
    "log.json": lambda: LOG.write_json().encode(),
    "indented.json": lambda: json.dumps(LOG.to_dicts(), default=str, indent=2).encode(),
    "page.json": lambda: json.dumps({"data": LOG.to_dicts()}, default=str).encode(),
    "log.jsonl.gz": lambda: gzip.compress(LOG.write_ndjson().encode(), 1),
    "marked.jsonl": lambda: LOG.write_ndjson().replace("\n", "\r\n\r\n").encode("utf-8-sig"),
    "excel.csv": lambda: _csv(
        separator=";", decimal_comma=True, include_bom=True, line_terminator="\r\n"
    ),
    "titled.csv": lambda: b"Cache export, week 12\n\n" + _csv() + b"\n,,,\n",
    "headers.csv": lambda: _csv(LOG.rename(lambda name: f" {name.replace('_', ' ').title()} ")),
    "capitals.csv": lambda: _with(cache_hit=_HIT.cast(pl.String).str.to_uppercase()),
    "digits.csv": lambda: _with(cache_hit=_HIT.cast(pl.Int8)),
    "words.csv": lambda: _with(
        cache_hit=pl.when(_HIT).then(pl.lit("hit")).otherwise(pl.lit("MISS"))
    ),
    "seconds.csv": lambda: _with(timestamp=_TIME.dt.epoch("ms") / 1000),
    "nanoseconds.csv": lambda: _with(timestamp=_TIME.dt.epoch("ns")),
    "no-zone.csv": lambda: _with(timestamp=_TIME.dt.strftime("%Y-%m-%d %H:%M:%S%.f")),
    "dots.csv": lambda: _with(timestamp=_TIME.dt.strftime("%d.%m.%Y %H:%M:%S%.f")),
    "months.csv": lambda: _with(timestamp=_TIME.dt.strftime("%d %b %Y %H:%M:%S%.f")),
    "tokyo.csv": lambda: _with(timestamp=_TIME.dt.convert_time_zone("Asia/Tokyo")),
    "unicode-text.txt": lambda: LOG.write_csv(separator="\t").encode("utf-16"),
    "powershell.jsonl": lambda: LOG.write_ndjson().encode("utf-16"),
    "no-extension": _csv,
}


@pytest.mark.parametrize("name", FILES)
def test_file_as_people_save_it(name):
    Path(name).write_bytes(FILES[name]())
    assert outcome(name) == expected()


def test_slashes_leave_day_and_month_open(cli):
    Path("log.csv").write_bytes(_with(timestamp=_TIME.dt.strftime("%d/%m/%Y %H:%M")))
    cli("diversity", "log.csv").refused("day or month")


@pytest.mark.parametrize("name", ["log.csv", "log.json"])
def test_zstd(name):
    with xopen(f"{name}.zst", "wb") as file:
        file.write(FILES[name]())
    assert outcome(f"{name}.zst") == expected()


def test_hive_folders_globs_and_urls():
    for (model,), rows in LOG.group_by("model"):
        (folder := Path("logs", f"model={model}")).mkdir(parents=True)
        rows.drop("model").write_parquet(folder / "part-0.parquet")
    Path("logs/_SUCCESS").touch()
    assert outcome("logs") == outcome("logs/*/*.parquet") == expected()
    assert outcome(Path(ORIGINAL).as_uri()) == expected()


@pytest.mark.parametrize("name", ["log.csv", "log.jsonl.gz"])
def test_standard_input(name, ask):
    assert (
        ask("diversity", "-", stdin=FILES[name]())["groups"] == ask("diversity", ORIGINAL)["groups"]
    )
