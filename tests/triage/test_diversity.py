"""Most tests here run on a Parquet file and in ClickHouse, parsed whole and by hashes."""

import json
import subprocess
import sys
from datetime import timedelta

import polars as pl
import pytest

from cachelint.request.settings import DEFAULTS, HARMLESS_FIELDS
from tests.support.logs import (
    UNRELATED,
    Log,
    chat,
    collapsed_log,
    completion,
    frame_of,
    repeating_log,
    sample,
)
from tests.support.readings import read_by

INCIDENT = {
    "DeepSeek V4 Flash": (200, 199, 198, 1, "collapsed"),
    "glm-4.6-thinking": (100, 38, 13, 1, "collapsed"),
    "gpt-5-nano": (31, 29, 28, 2, "collapsed"),
    "gpt-oss-120b": (18, 17, 17, 1, "collapsed"),
    "qwen3-vl-flash": (17, 16, 16, 1, "collapsed"),
    "support-bot": (60, 26, 26, 12, "watch"),
}
COLUMNS = ("requests", "hits", "unique_requests", "unique_responses", "status")


@pytest.fixture(params=["parsed", "drawn"])
def group(request, ask, source, monkeypatch):
    read_by(monkeypatch, request.param)
    return lambda log, *flags: ask("diversity", *source(log), *flags)["groups"][0]


def table(document):
    return {each["model"]: tuple(each[name] for name in COLUMNS) for each in document["groups"]}


def test_the_sample_is_the_incident(ask, source, reading):
    assert table(ask("diversity", *source(sample()))) == INCIDENT


def test_a_fresh_response_id_on_every_hit_changes_nothing(ask, source, reading):
    renamed = pl.col("response_body").str.replace(
        r'"id": ?"[^"]+"', pl.format('"id":"{}"', "request_id")
    )
    log = sample().with_columns(
        response_body=pl.when("cache_hit").then(renamed).otherwise("response_body")
    )
    assert table(ask("diversity", *source(log))) == INCIDENT


def test_low_diversity_alone_is_no_alarm(group):
    found = group(repeating_log())
    assert (found["status"], found["diversity_ratio"], found["collapse_ratio"]) == (
        "ok",
        10 / 120,
        1,
    )


def test_a_classifier_with_few_answers_is_ok(group):
    log = Log()
    for text in UNRELATED:
        origin = log.miss(text, "other")
        log.hit(text, origin, response_body=json.dumps(completion("other", f"fresh-{len(log)}")))
    assert group(log)["status"] == "ok"


@pytest.mark.parametrize(("rows", "status"), [(5, "watch"), (6, "collapsed")])
def test_a_collapse_takes_five_unrelated_hits(group, rows, status):
    assert group(collapsed_log()[:rows])["status"] == status


def test_a_collapse_is_seen_in_chinese(group):
    texts = [
        "明天北京会下雨吗",
        "怎样煮好米饭",
        "这部电影谁导演",
        "猫为什么怕水",
        "股票如何开户",
        "火车票能退么",
        "感冒吃哪种药",
    ]
    log = Log()
    origin = log.miss(texts[0])
    for text in texts[1:]:
        log.hit(text, origin)
    assert group(log)["status"] == "collapsed"


@pytest.mark.parametrize(
    "field", ["tenant", "locale", "role", "knowledge_version", "config_version"]
)
def test_the_same_request_in_another_scope_is_not_ok(group, field):
    log = Log()
    log.hit("Who am I?", log.miss("Who am I?", **{field: "a"}), **{field: "b"})
    assert group(log)["status"] == "watch"
    assert group(log, "--shared", field)["status"] == "ok"


def test_harmless_fields_defaults_and_spelling_are_no_difference(group):
    log = Log()
    origin = log.miss("Where is my parcel?")
    for name, value in (dict.fromkeys(HARMLESS_FIELDS, "x") | DEFAULTS).items():
        log.hit(chat("Where is my parcel?", **{name: value}), origin)
    assert group(log)["status"] == "ok"
    log.hit("Where  is my parcel? ", origin)
    assert group(log)["status"] == "ok"
    log.hit(chat("Where is my parcel?", unheard_of=1), origin)
    assert group(log)["differing_hits"] == 1


def test_an_origin_before_the_window_counts_within_the_lookback(group):
    log = Log()
    log.hit("Hello?", log.miss("Hello?"), after=timedelta(days=3))
    assert group(log, "--since", "2026-03-04")["status"] == "ok"
    short = group(log, "--since", "2026-03-04", "--lookback", "1d")
    assert (short["requests"], short["unchecked_hits"], short["status"]) == (1, 1, "watch")


def test_an_equal_answer_that_came_later_is_no_origin(group):
    log = Log()
    log.hit("Hello?", {"response_body": "Good morning."})
    log.miss("Hello?", response_body="Good morning.")
    assert group(log)["unchecked_hits"] == 1


def test_the_logged_link_wins_over_an_equal_answer(group):
    log = Log()
    first, _ = log.miss("First?", response_body="Yes."), log.miss("Second?", response_body="Yes.")
    log.hit("Second?", first, origin_id=first["request_id"])
    assert group(log)["differing_hits"] == 1


def test_an_entry_whose_origin_is_gone_still_collapses(group):
    assert group(collapsed_log()[1:])["status"] == "collapsed"


@pytest.mark.parametrize(
    "body",
    [
        "",
        "{}",
        json.dumps(chat("redacted-by-litellm")),
        json.dumps(chat("A ... (truncated 90 chars)")),
    ],
)
def test_missing_evidence_is_never_ok(group, body):
    found = group(repeating_log(1, request_body=body))
    assert (found["status"], found["unchecked_hits"]) == ("watch", 10)


def test_hashes_alone_are_enough(group, cli, source):
    log = pl.DataFrame(collapsed_log()).select(
        "timestamp", "model", "cache_hit",
        request_hash=pl.col("request_body").hash().cast(pl.String), response_hash=pl.lit("ab12"),
    )  # fmt: skip
    assert (group(log)["collapse_ratio"], group(log)["status"]) == (9, "watch")
    cli("audit", *source(log)).refused("request_body")


@pytest.mark.parametrize("by", ["model", "user", "minute", "latency_ms"])
def test_the_engines_agree_on_every_figure(ask, clickhouse, by, monkeypatch):
    read_by(monkeypatch, "hashed")
    theirs = ask("diversity", *clickhouse.source(sample()), "--by", by)
    assert theirs["groups"] == ask("diversity", "@sample", "--by", by)["groups"]
    assert by in theirs["groups"][0]


def test_a_window_without_hits_exits_3(cli, source):
    cli("diversity", *source(collapsed_log()[:1])).refused("No cache hits", code=3)
    cli("diversity", *source(collapsed_log()), "--since", "2026-04-01").refused(
        "The log runs", code=3
    )


def test_the_last_words_say_what_since_when_and_what_next(cli, write):
    text = cli("diversity", write(collapsed_log()).name).text
    assert "collapsed for small: since 2026-03-02 09:00:01 UTC, 9 hits" in text
    assert text.endswith("cachelint collapse log.parquet")


def test_no_model_library_is_imported():
    run = [sys.executable, "-X", "importtime", "-m", "cachelint", "diversity", "@sample"]
    imported = subprocess.run(run, capture_output=True, text=True, check=True).stderr
    assert "polars" in imported
    assert not any(name in imported for name in ("torch", "transformers", "sklearn", "matplotlib"))


@pytest.mark.parametrize("lead", ["response_hash", "response_id", "origin_id"])
def test_any_one_lead_finds_an_origin_before_the_window(group, lead):
    log = Log()
    origin = log.miss(UNRELATED[0], response_hash="r0000", response_id="r0000", origin_id=None)
    log.hit(UNRELATED[0], origin, **{lead: "r0000"}, after=timedelta(days=3))
    assert group(frame_of(log).drop("response_body"), "--since", "2026-03-04")["status"] == "ok"
