"""Past the ceilings, which these tests lower."""

import json
import random

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cachelint.common.bundled import QUERIES
from cachelint.log.grouping import Grouping
from cachelint.log.keys.draw import share_out
from cachelint.log.keys.plan import learn_plan
from cachelint.log.open import open_log
from cachelint.log.source import LogSource
from cachelint.triage import judging
from cachelint.triage import reading as triage_reading
from cachelint.triage.diversity import diversity
from tests.support.clickhouse import Front
from tests.support.logs import UNRELATED, Log, chat, collapsed_log, completion, frame_of, sample
from tests.support.readings import read_by


@pytest.fixture(scope="module")
def large():
    """A large healthy app, a large one with one collapsed entry, and a small collapsed one."""
    rng, log = random.Random(1), Log()
    words = " ".join(UNRELATED).split()
    for model in ("healthy", "sick"):
        origins = {f"Topic {at}?": log.miss(f"Topic {at}?", model=model) for at in range(800)}
        for question in rng.choices(list(origins), k=2_400):
            log.hit(question, origins[question], model=model)
    bad = log.miss("Hello there, who am I talking to?", model="sick")
    for _ in range(600):
        log.hit(" ".join(rng.sample(words, 6)), bad, model="sick")
    origin = log.miss(UNRELATED[0], model="tiny")
    for text in UNRELATED[1:]:
        log.hit(text, origin, model="tiny")
    return frame_of(log)


def test_a_draw_keeps_small_groups_and_heavy_entries(ask, cli, source, large, monkeypatch):
    read_by(monkeypatch, "drawn", hits=1_200)
    log = source(large)
    result = ask("diversity", *log)
    healthy, sick, tiny = sorted(result["groups"], key=lambda each: each["model"])
    assert [each["status"] for each in (healthy, sick, tiny)] == ["ok", "collapsed", "collapsed"]
    assert (sick["hits"], sick["precision"], tiny["drawn_hits"]) == (3_000, "estimate", 9)
    assert sick["differing_hits"] == pytest.approx(600, rel=0.25)
    distinct = large.filter("cache_hit", model="healthy")["request_body"].n_unique()
    assert healthy["unique_requests"] == pytest.approx(distinct, rel=0.2)
    assert healthy["unchecked_hits"] == 0
    assert "may miss light ones" in result["notes"][0]
    heaviest = ask("collapse", *log)["entries"][0]
    assert (heaviest["status"], heaviest["precision"]) == ("collapsed", "estimate")
    assert heaviest["hits"] == pytest.approx(600, rel=0.25)
    assert " ~" in cli("diversity", *log).out


def test_ok_states_its_sample(ask, write, large, monkeypatch):
    log = write(large.filter(model="healthy"))
    assert ask("diversity", log)["summary"].startswith("Each of the 2,400 hits repeats")
    read_by(monkeypatch, "hashed")
    assert "in a sample of 200 of the 2,400" in ask("diversity", log)["summary"]


def test_one_differing_hit_among_thousands_is_found_by_its_hash(ask, source, large, monkeypatch):
    read_by(monkeypatch, "hashed")
    odd = pl.col("request_body").str.replace("{", '{"seed": 7, ', literal=True)
    log = large.filter(model="healthy").with_columns(
        request_body=pl.when(request_id="r2000").then(odd).otherwise("request_body")
    )
    (group,) = ask("diversity", *source(log))["groups"]
    assert (group["status"], group["differing_hits"]) == ("watch", 1)


def test_a_classifier_with_fresh_ids_is_ok_in_a_draw(ask, source, monkeypatch):
    read_by(monkeypatch, "drawn", hits=50)
    log = Log()
    for at in range(300):
        origin = log.miss(f"Ticket {at}", f"kind {at % 3}")
        fresh = json.dumps(completion(f"kind {at % 3}", f"fresh-{at}"))
        log.hit(f"Ticket {at}", origin, response_body=fresh)
    (group,) = ask("diversity", *source(log))["groups"]
    assert (group["status"], group["unique_responses"]) == ("ok", 3)


def test_large_bodies_are_hashed_and_fewer_are_read(ask, write, large, monkeypatch):
    for module in (judging, triage_reading):
        monkeypatch.setattr(module, "MAX_PARSED_BYTES", 100_000)
    group = ask("diversity", write(large.filter(model="sick")))["groups"][0]
    assert (group["status"], group["precision"]) == ("collapsed", "upper_bound")
    assert 20 <= group["judged_hits"] < 100


def test_stored_keys_spare_the_bodies(ask, clickhouse, monkeypatch):
    if not clickhouse.front:
        pytest.skip("watches the traffic of the embedded engine")
    read_by(monkeypatch, "drawn")
    source = clickhouse.source(sample())
    without = ask("diversity", *source)["groups"]
    alter = (QUERIES / "stored_keys.sql").read_text().replace("request_logs", source[2])
    for statement in alter.split(";\n")[:-1]:
        clickhouse.run(statement)
    with Front(clickhouse.folder) as server:
        assert ask("diversity", server.url, *source[1:])["groups"] == without
    for sql, parameters in server.queries:
        used = {str(value) for name, value in parameters.items() if f"{{{name}:" in sql}
        fetches_by_id = sql.startswith("SELECT * FROM (") and "WHERE CRC32(log_" in sql
        assert fetches_by_id or used.isdisjoint(["request_body", "response_body"])
    assert not any("ALTER" in sql for sql, _ in server.queries)


def test_a_source_that_can_only_stream_gets_triage(reading):
    files = open_log("@sample")

    class Streamed(LogSource):
        def _batches(self, extra, only_ids):
            for batch in files._batches(extra, only_ids):
                yield from batch.iter_slices(100)

        def time_range(self):
            return files.time_range()

    streamed = Streamed(files.name, files.columns, files.selection)
    assert diversity(streamed).groups == diversity(files).groups


def test_the_plan_hashes_a_body_whole_unless_it_has_noise():
    rows = frame_of(collapsed_log())
    assert learn_plan(rows).request[0].main_keys == ()
    log = Log()
    for at, text in enumerate(UNRELATED):
        log.miss(chat(text, temperature=1, metadata={"trace": at}))
    plan = learn_plan(frame_of(log))
    assert (plan.request[0].main_keys, plan.request[0].other_keys) == (
        ("messages",),
        ("temperature",),
    )
    assert (plan.answer.main_keys, plan.response_id_keys) == (("choices",), ("id",))


@given(st.lists(st.integers(1, 100), max_size=12), st.integers(0, 400), st.integers(1, 20))
def test_a_budget_is_shared_out(sizes, budget, least):
    shares = share_out(sizes, budget, least)
    assert sum(shares) <= budget
    assert all(
        share == 0 or min(size, least) <= share <= size
        for share, size in zip(shares, sizes, strict=True)
    )
    if budget >= sum(sizes):
        assert shares == sizes


@pytest.mark.parametrize("name", [None, "", "the same"])
def test_request_ids_that_name_no_row(ask, source, reading, name):
    log = frame_of(collapsed_log()).with_columns(request_id=pl.lit(name, pl.String))
    assert ask("diversity", *source(log))["status"] == "collapsed"


def tool_use(arguments, id):
    content = [{"type": "tool_use", "id": "t", "name": "find", "input": arguments}]
    return {"id": id, "role": "assistant", "content": content, "usage": {"output_tokens": len(id)}}


def test_a_span_never_merges_two_answers(source):
    """The later answers have the key that ends the span inside them."""
    log = Log()
    for at in range(12):
        log.miss(f"Question {at}", tool_use({"order": at}, f"id-{at}"))
    plan = learn_plan(frame_of(log))
    assert plan.answer.span == ('"content": ', ', "usage":')
    for at in range(3):
        log.miss("Question", tool_use({"order": 0, "usage": at}, "id"))
    log.miss("Question 0", tool_use({"order": 0}, "another id"))
    place, *flags = source(log)
    options = {flag[2:]: value for flag, value in zip(flags[::2], flags[1::2], strict=True)}
    answers = open_log(place, **options).keys(plan, Grouping(), None).sort("request_id")["answer"]
    assert (answers.n_unique(), answers[0]) == (15, answers[-1])


@pytest.mark.parametrize("spelling", [{"separators": (",", ":")}, {"ensure_ascii": False}])
def test_a_hit_that_is_spelled_otherwise_finds_its_origin(ask, source, monkeypatch, spelling):
    read_by(monkeypatch, "hashed")
    log = Log()
    for at, text in enumerate(UNRELATED):
        again = json.dumps(completion(f"Café {at}.", f"fresh-{at}"), **spelling)
        log.hit(text, log.miss(text, f"Café {at}."), response_body=again)
    assert ask("diversity", *source(log))["status"] == "ok"


def test_one_collapsed_model_does_not_hide_among_an_apps_paraphrases(ask, write, reading):
    log = collapsed_log(model="broken")
    for text in UNRELATED:
        origin = log.miss(f"Tell me: {text}")
        for opening in ("Please tell me", "Now tell me", "Do tell me"):
            log.hit(f"{opening}: {text}", origin)
    groups = ask("diversity", write(log))["groups"]
    assert [each["status"] for each in groups] == ["collapsed", "watch"]
