"""A status must not depend on the engine, the size of the log or the provider's format."""

import json
import random
from pathlib import Path

import polars as pl
import pytest

from tests.support.logs import UNRELATED, Log, chat, collapsed_log, frame_of, repeating_log
from tests.support.readings import READINGS, read_by
from tests.support.shapes import SHAPES, parts

FAULTS = Path(__file__).with_name("faults")
NO_FAULT = "model-alias-on-hit"


def as_strings(path):
    rows = [json.loads(line) for line in path.read_text().splitlines()]
    return frame_of(rows).cast(pl.String)


@pytest.mark.parametrize("name", sorted(path.stem for path in FAULTS.iterdir()))
def test_a_known_fault_is_never_ok(ask, clickhouse, monkeypatch, name):
    file = FAULTS / f"{name}.jsonl"
    table = clickhouse.source(as_strings(file))
    for way in ("parsed", "hashed"):
        read_by(monkeypatch, way)
        ours, theirs = ask("diversity", file), ask("diversity", *table)
        assert (ours["status"] == "ok") == (name == NO_FAULT)
        for key in ("status", "unreadable_rows", "groups"):
            assert ours[key] == theirs[key]


def test_bytes_that_are_not_utf8_keep_requests_apart(ask, clickhouse, reading):
    table = clickhouse.table(frame_of(repeating_log(1)))
    spoiled = "concat(if(cache_hit, unhex('d3e4'), unhex('cff0')), model) AS request_body"
    copy = clickhouse.name()
    clickhouse.run(
        f"CREATE TABLE {copy} ENGINE = MergeTree ORDER BY tuple() "
        f"AS SELECT * REPLACE ({spoiled}) FROM {table}"
    )
    result = ask("diversity", clickhouse.url, "--table", copy, "--since", "2000-01-01")
    assert result["groups"][0]["differing_hits"] == 10


def completions(system, question, answer, id):
    message = {"role": "assistant", "content": answer}
    return chat(question, system), {"id": id, "choices": [{"message": message}]}


def tool_calls(system, question, answer, id):
    call = {"name": "find", "arguments": json.dumps({"order_id": answer})}
    message = {
        "role": "assistant",
        "tool_calls": [{"id": "c", "type": "function", "function": call}],
    }
    tools = [{"type": "function", "function": {"name": "find"}}]
    choice = {"message": message, "finish_reason": "tool_calls"}
    return chat(question, system, tools=tools), {"id": id, "choices": [choice]}


def tool_use(system, question, answer, id):
    block = {"type": "tool_use", "id": "t", "name": "find", "input": {"id": answer}}
    request = chat(question, system, tools=[{"name": "find", "input_schema": {"type": "object"}}])
    response = {"id": id, "type": "message", "role": "assistant", "content": [block]}
    return request, response | {"stop_reason": "tool_use"}


def reworded_log():
    log = Log()
    for text in UNRELATED:
        log.hit(f"Well, {text[0].lower()}{text[1:]}", log.miss(text))
    return log


def other_orders_log():
    log = Log()
    origin = log.miss("Where is order 100?", "Order 100 is on its way.")
    for order in range(101, 110):
        log.hit(f"Where is order {order}?", origin)
    return log


TRAFFIC = {"collapsed": other_orders_log, "watch": reworded_log, "ok": lambda: repeating_log(2)}


def app(rng, name, shape, status):
    """With or without fresh response ids, and fields that change with every request."""
    fresh_ids, noise = rng.random() < 0.5, rng.random() < 0.5
    for row in TRAFFIC[status]():
        _, question, answer, id = parts(row)
        system = f"You answer for the {name} desk of a shop that sells a little of everything."
        request_id = f"{name}-{row['request_id']}"
        is_stream = "stream" in shape.__name__ or shape.__name__ == "encoded_twice"
        id = request_id if fresh_ids and not is_stream else f"{name}-{id}"
        request, response = shape(system, question, f"{answer} ({name})", id)
        if noise and isinstance(request, dict):
            request = request | {"metadata": {"trace_id": request_id}}
        bodies = (
            each if isinstance(each, str) else json.dumps(each) for each in (request, response)
        )
        yield row | dict(
            zip(["request_body", "response_body"], bodies, strict=True),
            model=name,
            request_id=request_id,
        )


@pytest.mark.parametrize("seed", range(3))
def test_every_shape_gives_its_status_in_both_engines(ask, write, clickhouse, monkeypatch, seed):
    rng, rows, wanted = random.Random(seed), [], {}
    for at, shape in enumerate([*SHAPES, completions, tool_calls, tool_use]):
        wanted[shape.__name__] = status = list(TRAFFIC)[(at + seed) % 3]
        rows += app(rng, shape.__name__, shape, status)
    rng.shuffle(rows)
    sources = [write(rows)], clickhouse.source(frame_of(rows))
    for way in READINGS:
        read_by(monkeypatch, way)
        for source in sources:
            groups = ask("diversity", *source)["groups"]
            assert {each["model"]: each["status"] for each in groups} == wanted, (way, source)


def test_any_rule_can_show_a_collapse(ask, source, reading):
    """No entry serves five hits, and no request is unrelated to its origin."""
    log = Log()
    for order in range(100, 110):
        origin = log.miss(f"Where is order {order}?", f"Order {order} is on its way.")
        log.hit(f"Where is order {order + 50}?", origin)
    (group,) = ask("diversity", *source(log))["groups"]
    assert (group["status"], group["wrong_share"], group["unrelated_share"]) == ("collapsed", 1, 0)
    assert group["wrong_share_interval"] == pytest.approx([0.6915, 1], abs=1e-4)
    entries = ask("collapse", *source(log))["entries"]
    assert [each["status"] for each in entries] == ["collapsed"] * 10


def test_groups_are_sorted_by_the_share_shown_wrong(ask, write):
    log = Log()
    for model, reworded in (("half", 9), ("all", 0)):
        origin = log.miss("Where is order 100?", "Order 100 is on its way.", model=model)
        for order in range(101, 110):
            log.hit(f"Where is order {order}?", origin, model=model)
        for at in range(1, reworded + 1):
            log.hit(f"{'Well, ' * at}where is order 100?", origin, model=model)
    groups = ask("diversity", write(log))["groups"]
    assert [(each["model"], each["wrong_share"]) for each in groups] == [("all", 1), ("half", 0.5)]


@pytest.mark.parametrize("has_origin", [True, False])
def test_hashes_with_many_requests_on_one_answer(cli, source, has_origin):
    log = frame_of(collapsed_log()[0 if has_origin else 1 :]).select(
        "timestamp",
        "model",
        "cache_hit",
        request_hash=pl.col("request_body").hash().cast(pl.String),
        response_hash=pl.lit("ab12"),
    )
    result = cli("diversity", *source(log), "--fail-on", "collapsed")
    assert "may have collapsed for small: one answer went to 9 different requests" in result.text
    assert result.code == 3


def test_hits_logged_without_bodies_are_named_as_such(cli):
    text = cli("diversity", FAULTS / "hit-rows-blank.jsonl").text
    assert "logged without a request body" in text
    assert "has no request bodies" not in text
