import csv
from pathlib import Path

import polars as pl
import pytest

from cachelint.audit.audit import audit
from cachelint.audit.entries import entry_of_each_hit
from cachelint.judge.settings import AuditSettings
from cachelint.log.open import open_log
from tests.support.logs import UNRELATED, Log, completion


def rows_of(text):
    return list(csv.DictReader(text.splitlines()))


@pytest.fixture
def log():
    log = Log()
    good = log.miss("When does the depot open?", cache_key="on-the-miss")
    log.hit("When does the depot open?", good, cache_key="good")
    order = log.miss("Where is my order 1054?", "Order 1054 is on its way.")
    log.hit("Where is my order 1054?", order, cache_key="=order")
    for question in UNRELATED:
        log.hit(question, order, cache_key="=order")
    reworded = log.miss("How do I reset my password?")
    log.hit("How can I reset my password?", reworded, cache_key="reworded")
    log.miss("Nobody asks this again.")
    return log


def test_one_row_for_each_entry_that_served(cli, write, log):
    assert cli("audit", write(log), "--no-model", "--entries", "entries.csv").code == 0
    text = Path("entries.csv").read_text()
    columns = "entry", "cache_key", "evict", "verdict", "wrong_hits", "correct_hits", "origin_id"
    assert [[row[name] for name in columns] for row in rows_of(text)] == [
        ["reply-2", "'=order", "True", "wrong", "10", "1", "r0002"],
        ["reply-14", "reworded", "False", "unsure", "0", "0", "r0014"],
        ["reply-0", "good", "False", "correct", "0", "1", "r0000"],
    ]
    assert "depot" not in text


def test_each_hit_names_its_entry(write, log):
    judgement = audit(open_log(write(log)), AuditSettings(use_model=False)).judgement
    assert entry_of_each_hit(judgement).to_list() == ["reply-0", *["reply-2"] * 11, "reply-14"]


def test_entries_with_one_answer_stay_apart_when_their_origins_are_gone(cli, write):
    log = Log()
    log.miss("Something else.")
    for name in ("a", "b"):
        origin = Log().miss("Gone.", completion("Open Orders and ch", name, "length"))
        log.hit(f"Question {name}", origin)
    assert cli("audit", write(log), "--no-model", "--entries", "entries.parquet").code == 0
    entries = pl.read_parquet("entries.parquet")
    assert entries.select("entry", "evict").rows() == [("a", True), ("b", True)]


def test_collapse_says_which_rows_to_evict(cli, source, log):
    rows = rows_of(cli("collapse", *source(log), "--format", "csv").out)
    assert [(row["entry"], row["cache_key"], row["evict"]) for row in rows] == [
        ("reply-2", "'=order", "True"),
        ("reply-14", "reworded", "False"),
    ]


def test_the_file_is_never_an_input(cli, write, log):
    cli("audit", write(log), "--entries", "log.parquet").refused("it is an input")
    cli("audit", write(log), "--entries", "a.parquet", "--hits", "a.parquet").refused("--entries")


def test_an_example_refuses_another_file(example):
    Path("hits.csv").write_text("request_id,verdict\nr1,wrong\n")
    with pytest.raises(SystemExit, match="has no column"):
        example("litellm_qdrant.py", "hits.csv", "--path", "qdrant", "--collection", "answers")
