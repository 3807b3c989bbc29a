"""OTLP JSON, as a collector's file exporter writes it."""

import base64
import json
from hashlib import md5
from pathlib import Path

from cachelint.log.loading import load_traffic
from cachelint.log.open import open_log
from tests.support.gateways import as_lines, opentelemetry, rewritten
from tests.support.logs import sample
from tests.support.outcome import outcome

ROWS = rewritten(sample().sort("timestamp").gather_every(10), opentelemetry)


def typed(value):
    match value:
        case bool():
            return {"boolValue": value}
        case list():
            return {"arrayValue": {"values": list(map(typed, value))}}
        case dict():
            return {"kvlistValue": {"values": pairs(value)}}
        case _:
            return {"stringValue": value}


def pairs(members):
    return [{"key": key, "value": typed(value)} for key, value in members.items()]


def span(row, **more):
    attributes = dict(row["SpanAttributes"])
    for name in ("litellm.cache_hit", "gen_ai.input.messages"):
        attributes[name] = json.loads(attributes[name])
    start = round(row["Timestamp"].timestamp() * 1e6) * 1000
    name = md5(row["SpanId"].encode()).hexdigest()
    return {
        "traceId": name,
        "spanId": name[:16],
        "name": "chat",
        "kind": 3,
        "startTimeUnixNano": str(start),
        "endTimeUnixNano": str(start + 250_000_000),
        "attributes": pairs(attributes),
        "status": {},
    } | more


def batch(*spans):
    resource = {"attributes": pairs({"service.name": "shop"})}
    return {"resourceSpans": [{"resource": resource, "scopeSpans": [{"spans": spans}]}]}


def written(*batches):
    Path("traces.json").write_text(as_lines(batches))
    return "traces.json"


def test_it_gives_what_the_collectors_table_does():
    Path("table.jsonl").write_text(as_lines(ROWS))
    spans = list(map(span, ROWS))
    # An exporter that retries sends a batch twice, and one file may take every signal.
    path = written(batch(*spans[:50]), {"resourceMetrics": []}, *[batch(*spans[50:])] * 2)
    assert outcome(path) == outcome("table.jsonl")
    rows = load_traffic(open_log(path, mapping={"tenant": "ServiceName"})).rows
    assert rows.select("tenant", "latency_ms").unique().rows() == [("shop", 250)]


def test_ids_in_base64_are_shown_in_hex():
    name = "00f067aa0ba902b7"
    path = written(batch(span(ROWS[0], spanId=base64.b64encode(bytes.fromhex(name)).decode())))
    assert load_traffic(open_log(path)).rows["request_id"].to_list() == [name]


def test_failed_and_broken_spans_are_counted(ask):
    spans = [span(ROWS[0], status={"code": 2}), span(ROWS[1], attributes=7), span(ROWS[2])]
    result = ask("inspect", written(batch(*spans), {"resourceSpans": [3]}))
    assert (result["requests"], result["unreadable_rows"]) == (1, 2)
    assert result["rows_left_out"] == {"failed calls": 1}


def test_batches_may_be_joined_into_one_array(ask):
    path = written([batch(span(ROWS[0])), batch(span(ROWS[1]))])
    assert ask("inspect", path)["requests"] == 2
