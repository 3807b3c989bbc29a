"""Every row is read, or else counted and named."""

import bz2
import gzip
import json
import lzma
import os
import subprocess
import sys
import tracemalloc
from pathlib import Path
from threading import Thread

import polars as pl
import pytest

from cachelint.log.loading import load_traffic
from cachelint.log.open import open_log
from tests.support.gateways import as_lines, litellm_spend_logs, rewritten
from tests.support.logs import UNRELATED, Log, collapsed_log, frame_of, repeating_log, sample

LOG = frame_of(collapsed_log())
NEW, OLD = LOG.head(4), LOG.tail(6)
HEALTHY = frame_of(repeating_log(1, tenant="acme"))


@pytest.fixture
def folder():
    Path("logs").mkdir()
    return Path("logs")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("app.jsonl.2.gz", gzip.compress(OLD.write_ndjson().encode())),
        ("app.jsonl-20260302.xz", lzma.compress(OLD.write_ndjson().encode())),
        ("app.log", OLD.write_ndjson().encode()),
        ("app.log.1.bz2", bz2.compress(OLD.write_ndjson().encode())),
        ("export.txt", OLD.write_csv().encode("utf-16")),
    ],
    ids=range(5),
)
def test_rotated_files_are_read(ask, folder, name, content):
    NEW.write_ndjson(folder / "app.jsonl")
    (folder / name).write_bytes(content)
    assert ask("diversity", folder)["hits"] == 9


def test_parquet_with_no_extension_beside_nested_bodies(ask, folder):
    NEW.write_ndjson(folder / "app.jsonl")
    nested = pl.Series(map(json.loads, OLD["request_body"]))
    OLD.with_columns(request_body=nested).write_parquet(folder / "000000_0")
    assert ask("audit", folder, "--no-model")["wrong"] == 9


def test_a_file_that_is_left_out_is_named_and_nothing_passes(cli, ask, folder):
    HEALTHY.write_ndjson(folder / "app.jsonl")
    (folder / "README.md").write_text("Last week's export.")
    assert ask("inspect", folder)["skipped_files"] == ["logs/README.md"]
    assert cli("audit", folder, "--no-model", "--fail-on", "error").code == 0

    (folder / "older.avro").write_bytes(b"Obj\x01\x04\x14avro.codec")
    assert "logs/older.avro" in cli("diversity", folder).text
    assert "logs/older.avro not read" in cli("inspect", folder).text
    assert cli("audit", folder, "--no-model", "--fail-on", "error").code == 3


@pytest.mark.parametrize("writer", ["write_ndjson", "write_csv", "write_parquet"])
def test_two_spellings_are_one_column(ask, folder, writer):
    NEW.write_ndjson(folder / "a.jsonl")
    respelled = OLD.rename({"cache_hit": "cacheHit", "request_body": "Request Body"})
    getattr(respelled, writer)(folder / "b")
    assert ask("audit", folder, "--no-model")["wrong"] == 9


def test_a_hit_under_another_name_is_no_miss(ask, folder):
    NEW.write_ndjson(folder / "a.jsonl")
    OLD.rename({"cache_hit": "from_cache"}).write_ndjson(folder / "b.jsonl")
    result = ask("diversity", folder)
    assert result["unreadable_rows"] == 6
    advised = result["unreadable_reason"].split("'")[1]
    assert ask("diversity", folder, "--map", advised)["hits"] == 9


@pytest.mark.parametrize(
    ("cost", "counted"), [(float("nan"), {}), (float("-inf"), {}), ("lots", {"cost_usd": 9})]
)
def test_a_bad_optional_cell_costs_that_cell(cost, counted):
    rows = [row | {"cost_usd": cost if row["cache_hit"] else 0.5} for row in collapsed_log()]
    Path("log.jsonl").write_text("".join(json.dumps(row, default=str) + "\n" for row in rows))
    traffic = load_traffic(open_log("log.jsonl"))
    assert traffic.rows["cost_usd"].to_list() == [0.5, *[None] * 9]
    assert (traffic.coverage.hits, traffic.coverage.left_out.cells) == (9, counted)


def test_calls_that_are_no_completions_are_counted(cli, ask):
    rows = rewritten(sample(), litellm_spend_logs)
    embedding = rows[0] | {"request_id": "e1", "call_type": "aembedding"}
    Path("log.jsonl").write_text(as_lines([*rows, embedding, rows[0]]))
    assert list(ask("inspect", "log.jsonl")["rows_left_out"].values()) == [1, 1]
    assert "1 row deleted rows and calls that are no" in cli("inspect", "log.jsonl").text


@pytest.mark.parametrize(("broken", "kept"), [(4, -8), (10, -8), (10, 6)])
def test_a_cut_line_of_csv_costs_that_line(ask, broken, kept):
    lines = LOG.write_csv().splitlines()
    lines[broken] = lines[broken][:kept]
    Path("log.csv").write_text("\n".join(lines))
    result = ask("diversity", "log.csv")
    assert (result["requests"], result["unreadable_rows"]) == (9, 1)
    assert f"line {broken + 1} " in result["unreadable_reason"]


@pytest.mark.parametrize(
    ("change", "looked_for", "code"),
    [
        ({}, "error", 0),
        ({"cache_hit": "maybe"}, "cross-tenant", 3),
        ({"cache_hit": None}, "cross-tenant", 3),
        ({"request_body": "[redacted]"}, "error", 3),
        ({"request_body": "[redacted]"}, "cross-tenant", 0),
        ({"response_body": None}, "cross-tenant", 3),
    ],
)
def test_fail_on_does_not_pass_on_a_gap(cli, change, looked_for, code):
    rows = HEALTHY.to_dicts()
    rows[-1] |= change
    Path("log.jsonl").write_text("".join(json.dumps(row, default=str) + "\n" for row in rows))
    assert cli("audit", "log.jsonl", "--no-model", "--fail-on", looked_for).code == code


def test_a_finding_fails_despite_a_gap(cli):
    Path("log.jsonl").write_text(LOG.write_ndjson() + "{oops\n")
    assert cli("audit", "log.jsonl", "--no-model", "--fail-on", "error").code == 1


def test_inspect_says_that_only_the_hits_lack_requests(cli, write):
    log = LOG.with_columns(request_body=pl.when(~pl.col("cache_hit")).then("request_body"))
    assert "9 hits logged with no request body" in cli("inspect", write(log)).text


def questions_in(path):
    return [each.question for each in load_traffic(open_log(path)).requests]


def two_questions(first, second):
    return f"model,cache_hit,response_body,request_body\nm,0,a,{first}\nm,1,a,{second}\n"


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8", "utf-8-sig"])
@pytest.mark.parametrize(
    "questions", [["Où est le café?", "It\u2019s 5 € in Zürich"], ["Hello", "café"], ["é", "½ ¿Ñ¬"]]
)
def test_a_spreadsheets_encodings(encoding, questions):
    Path("log.csv").write_bytes(two_questions(*questions).encode(encoding))
    assert questions_in("log.csv") == questions


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf_16_without_its_mark_is_named_as_the_cause(encoding, cli):
    Path("log.csv").write_bytes(two_questions("Hello", "café").encode(encoding))
    result = cli("diversity", "log.csv")
    assert result.code == 2
    assert "UTF-16 without a byte-order mark" in result.err


def test_an_encoding_that_shows_only_late_in_the_file():
    Path("log.csv").write_bytes(two_questions("word " * 300_000, "Zürich").encode("cp1252"))
    assert questions_in("log.csv")[1] == "Zürich"


@pytest.mark.parametrize("name", ["log.csv", "log.jsonl", "log.parquet"])
def test_bytes_that_cannot_be_decoded_stay_different(name):
    log = pl.read_csv(two_questions("Price of @", "Price of #").encode())
    as_bytes = [b"Price of \x81", b"Price of \x8d"]
    if name == "log.parquet":
        log.with_columns(request_body=pl.Series(as_bytes)).write_parquet(name)
    else:
        text = log.write_csv() if name == "log.csv" else log.write_ndjson()
        Path(name).write_bytes(text.encode().replace(b"@", b"\x81").replace(b"#", b"\x8d"))
    assert load_traffic(open_log(name)).rows["request_key"].n_unique() == 2


@pytest.mark.parametrize(
    "bodies",
    [
        [{"prompt": "Hi", "seed": 10**21 + each} for each in (1, 2)],
        ["Cut in an emoji \ud83d", "Cut in an emoji \ud83e"],
    ],
    ids=["long integers", "half an emoji"],
)
def test_reading_a_line_of_json_loses_nothing(bodies):
    row = {"model": "m", "cache_hit": False, "response_body": "a"}
    Path("log.jsonl").write_text("\n".join(json.dumps(row | {"request_body": b}) for b in bodies))
    rows = load_traffic(open_log("log.jsonl"), keep_bodies=True).rows
    assert rows["request_body"].n_unique() == 2


def test_two_pipes_that_one_program_fills(ask):
    for name in "ab":
        os.mkfifo(name)

    def write_the_second_first():
        OLD.write_parquet("old")
        Path("b").write_bytes(Path("old").read_bytes())
        Path("a").write_text(NEW.write_ndjson())

    Thread(target=write_the_second_first, daemon=True).start()
    assert ask("diversity", "a", "b")["hits"] == 9


def test_a_killed_run_leaves_no_copy_of_its_input(folder):
    command = [sys.executable, "-m", "cachelint", "diversity", "-"]
    environment = os.environ | {"TMPDIR": str(folder.resolve())}
    with subprocess.Popen(command, stdin=subprocess.PIPE, env=environment, bufsize=0) as run:
        # More than a pipe holds, so the copy has begun when this returns.
        run.stdin.write(LOG.write_ndjson().encode() * 100)
        run.kill()
    assert not [path for path in folder.rglob("*") if path.is_file()]


@pytest.mark.parametrize("name", ["log.jsonl.gz", "log.csv.gz"])
def test_an_endless_line_is_never_held(name):
    log = Log()
    log.miss(UNRELATED[0])
    start = frame_of(log).write_csv() if "csv" in name else frame_of(log).write_ndjson()
    Path(name).write_bytes(gzip.compress(start.encode()) + gzip.compress(b"a" * 10**7) * 30)
    tracemalloc.start()
    source = open_log(name)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (source.unreadable.rows, source.size().requests) == (1, 1)
    assert "past the limit" in source.unreadable.first_reason
    assert peak < 150e6
