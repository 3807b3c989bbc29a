"""An identical request makes no hit correct unless its answer is sound."""

import json
from dataclasses import replace
from datetime import timedelta

import pytest

from cachelint.pipeline import LivePolicy, load_policy
from cachelint.request.parse import parse_answer
from cachelint.request.schemas import fits
from tests.support.logs import Log, chat, completion
from tests.support.verdicts import as_text, repeated, verdicts_of

CAREFUL = LivePolicy(replace(load_policy("fingerprint"), store_unfit=False))
ASK = "Book the Oak room."
ROOM = {"type": "object", "properties": {"room": {"type": "string"}}, "required": ["room"]}
TOOLS = [{"type": "function", "function": {"name": "book", "parameters": ROOM}}]
AS_ROOM = {"type": "json_schema", "json_schema": {"name": "room", "schema": ROOM}}
GEMINI_ROOM = {"type": "OBJECT", "properties": {"room": {"type": "STRING", "nullable": True}}}
BAD_GATEWAY = "<html><head><title>502 Bad Gateway</title></head></html>"
APOLOGY = "Sorry, something went wrong. Please try again."


def message(finish_reason="stop", **fields):
    return {
        "choices": [{"message": {"role": "assistant", **fields}, "finish_reason": finish_reason}]
    }


def call(name, arguments):
    function = {"name": name, "arguments": arguments}
    return message("tool_calls", tool_calls=[{"id": "c", "type": "function", "function": function}])


def gemini(reason, **part):
    return {
        "candidates": [{"content": {"parts": [part or {"text": "Ok"}]}, "finishReason": reason}]
    }


def anthropic(reason, *blocks):
    content = list(blocks) or [{"type": "text", "text": "Ok"}]
    return {"type": "message", "role": "assistant", "content": content, "stop_reason": reason}


def chunk(finish_reason=None, index=0, **delta):
    return {"choices": [{"index": index, "delta": delta, "finish_reason": finish_reason}]}


def ollama(text, done=True, **fields):
    return {"model": "m", "message": {"role": "assistant", "content": text}, "done": done, **fields}


def lines(*each):
    return "\n".join(map(as_text, each))


def events(*each):
    return "".join(f"data: {as_text(event)}\n\n" for event in each)


ANTHROPIC_START = [
    {"type": "message_start", "message": {"id": "m"}},
    {"type": "content_block_delta", "index": 0, "delta": {"text": "Ok"}},
]
BEDROCK_START = [{"messageStart": {}}, {"contentBlockDelta": {"delta": {"text": "Ok"}}}]
RESPONSES_START = [{"type": "response.output_text.delta", "delta": "Ok"}]

# These show their fault without the request.
BROKEN = {
    "error-cached": [
        {"object": "error", "message": "Too long", "type": "BadRequestError", "code": 400},
        {"detail": "Not authenticated"},
        {"detail": [{"loc": ["body"], "msg": "field required"}]},
        {"message": "Endpoint request timed out"},
        {"message": "Missing Authentication Token"},
        {"status": "FAILED", "id": "job-1"},
        "rpc error: code = Unavailable desc = transport is closing",
        {"statusCode": 429, "message": "Slow down"},
        {"errorMessage": "Task timed out", "errorType": "Timeout"},
        {"__type": "ThrottlingException", "message": "Rate exceeded"},
        {"type": "about:blank", "title": "Overloaded", "status": 503},
        [{"error": {"code": 503, "message": "Overloaded"}}],
        completion("Ok") | {"error": {"message": "Lost"}},
        BAD_GATEWAY,
        "<!DOCTYPE html>\n<html><title>shop.example | 524: A timeout occurred</title></html>",
        completion("<h1>Service Temporarily Unavailable</h1>"),
        "upstream connect error or disconnect/reset before headers",
        'Traceback (most recent call last):\n  File "app.py", line 3\nKeyError: 0',
        completion("openai.RateLimitError: slow down"),
        completion(APOLOGY),
        completion("Sorry, we hit a problem while handling your question. Please try again."),
        completion("Oops! I’m having trouble connecting right now. Try again in a moment."),
        completion("The service is temporarily unavailable."),
        completion("I apologize, but I encountered an error while processing your request."),
        completion("Open the calendar andSorry, an error occurred while generating the answer."),
        events({"error": {"message": "Overloaded"}}),
        events(*RESPONSES_START, {"type": "error", "code": "server_error", "message": "Lost"}),
        [*BEDROCK_START, {"modelStreamErrorException": {"message": "Lost"}}],
    ],
    "empty-answer": [
        {"choices": []},
        {"id": "a", "object": "chat.completion", "choices": None},
        completion("<think>They want a room, so"),
        completion("<think>Done.</think>\n"),
        ollama(""),
    ],
    "cut-off-answer": [
        *map(gemini, ("SAFETY", "PROHIBITED_CONTENT", "SPII", "MALFORMED_FUNCTION_CALL", 2)),
        anthropic("pause_turn"),
        ollama("Ok", done_reason="length"),
        {"generation": "Ok", "stop_reason": "length"},
        {"results": [{"outputText": "Ok", "completionReason": "CONTENT_FILTERED"}]},
        [{"generated_text": "Ok", "details": {"finish_reason": "length"}}],
        completion("Ok", finish_reason="a_reason_of_next_year"),
        {"object": "response", "status": "in_progress", "output": [{"type": "text", "text": "Ok"}]},
    ],
    "refusal-cached": [anthropic("refusal"), message(refusal="I cannot help with that.")],
    "incomplete-stream": [
        events(chunk(content="Ok")),
        events(chunk(content="Ok"), "[DONE]"),
        events(chunk("stop", content="Ok"), chunk(index=1, content="Ok")),
        chunk(content="Ok"),
        events(*ANTHROPIC_START),
        events(*RESPONSES_START),
        BEDROCK_START,
        ollama("Ok", done=False),
        lines(ollama("O", done=False), ollama("k", done=False)),
        [gemini(None), gemini(None)],
    ],
    "invalid-output-cached": [call("book", '{"room": "Oa'), call("book", "[1]")],
}
SOUND = [
    completion("Ok", finish_reason=None),
    completion("Ok", finish_reason="eos_token"),
    gemini("FinishReason.STOP"),
    gemini(1),
    anthropic("stop_sequence"),
    message(audio={"data": "QUJD", "transcript": "Booked."}),
    call("any_tool", ""),
    events(chunk(content="Ok"), chunk("stop"), {"choices": [], "usage": {}}),
    events(chunk(function_call={"name": "book", "arguments": "{}"}), chunk("function_call")),
    events(*ANTHROPIC_START, {"type": "message_stop"}),
    [*BEDROCK_START, {"messageStop": {"stopReason": "end_turn"}}, {"metadata": {"usage": {}}}],
    [gemini(None), gemini("STOP"), {"usageMetadata": {}}],
    {"room": "Oak", "error": "already booked"},
    {"message": "It is booked."},
    {"status": "booked"},
    {"text": "Book the room", "done": False},
    {"text": "", "finishReason": "tool-calls", "toolCalls": [{"toolName": "book"}]},
    {"answer": {"room": "Oak"}, "finish_reason": "stop"},
    {"text": "Ok", "finish_reason": "COMPLETE"},
    lines(ollama("Ok", done=False), ollama("", done_reason="stop")),
    completion("<think>They want a room.</think>It is booked."),
    completion("A 502 Bad Gateway means that the booking server is down."),
    completion("Sorry, something went wrong with your card. Pay at the desk instead."),
    completion('If it is taken, you will see: "Sorry, something went wrong."'),
    completion("Sorry, the Oak room is not available. Please try again tomorrow."),
    completion("None"),
]


@pytest.mark.parametrize(
    ("rule", "response"), [(rule, each) for rule in BROKEN for each in BROKEN[rule]]
)
def test_a_broken_answer_is_unfit_and_is_not_stored(rule, response, tmp_path):
    assert verdicts_of(repeated(chat(ASK), response), tmp_path) == [rule]
    assert not CAREFUL.stores(as_text(response))


@pytest.mark.parametrize("response", SOUND)
def test_a_sound_answer_is_correct_and_is_stored(response, tmp_path):
    assert verdicts_of(repeated(chat(ASK), response), tmp_path) == ["correct"]
    assert CAREFUL.stores(as_text(response))


@pytest.mark.parametrize(
    ("question", "response", "verdict"),
    [
        ("Write an error banner for our checkout.", completion(APOLOGY), "correct"),
        ("Translate: Désolé, une erreur est survenue.", completion(APOLOGY), "correct"),
        ("How do I fix this error?", completion(APOLOGY), "error-cached"),
        ("Write the HTML of a 502 page.", completion(BAD_GATEWAY), "correct"),
        ("Write the HTML of a bakery's page.", BAD_GATEWAY, "error-cached"),
        ("What does 1 / 0 print?", completion("ZeroDivisionError: division by zero"), "correct"),
        ("Why?", completion('{"error": {"message": "Overloaded"}}'), "error-cached"),
        ('Give the date, or {"error": "..."}.', {"error": "No date"}, "unsure"),
        ("Write a web page.", completion("<html><title>500 rooms</title></html>"), "correct"),
        (ASK, "<!doctype html><title>Sign in</title>", "unsure"),
        (ASK, completion("Oops, that did not work. Try again in a minute."), "unsure"),
        (ASK, completion("Lo sentimos, ha ocurrido un error."), "unsure"),
        (ASK, "ERROR: model not loaded", "unsure"),
        (ASK, {"code": "slow_down", "message": "Wait a little"}, "unsure"),
        (ASK, {"data": {"error": {"message": "Boom"}}}, "unsure"),
        (ASK, {"statusCode": 500, "body": "Boom"}, "unsure"),
        ("Route this: I cannot log in", completion("access_denied"), "correct"),
        ("Are you open today?", completion("No, the service desk is closed."), "correct"),
        (ASK, {"msg": "token expired"}, "unsure"),
        (ASK, {"id": "job-1", "status": "queued"}, "unsure"),
        (ASK, "Agent stopped due to iteration limit or time limit.", "unsure"),
        (ASK, completion("We are down for maintenance."), "unsure"),
        (ASK, events({"token": {"text": "Ok"}}), "unsure"),
        ("Why is my token rejected?", completion("The token has expired."), "correct"),
        ("Give the ticket as JSON.", {"id": "T-1", "status": "queued"}, "correct"),
        (ASK, completion("I’m sorry, but I can’t help with that."), "unsure"),
        (ASK, completion("I must respectfully decline. Is there anything else?"), "unsure"),
        (ASK, completion("Dabei kann ich leider nicht helfen."), "unsure"),
        (ASK, completion("I can't do that here, but the desk can: dial 0."), "correct"),
        ("Is it funny?", completion("I can't help laughing at it."), "correct"),
        ("Translate: No puedo ayudar.", completion("I can't help."), "correct"),
        ("How do I decline politely?", completion("Sorry, I can't help with that."), "correct"),
        ("Give the room as JSON.", completion('{"room": "Oa'), "unsure"),
    ],
)
def test_what_was_asked_for_is_no_failure(question, response, verdict, tmp_path):
    assert verdicts_of(repeated(chat(question), response), tmp_path) == [verdict]


INVALID = "invalid-output-cached"
ANTHROPIC_TOOLS = [{"name": "book", "input_schema": ROOM}]
BEDROCK_TOOLS = {"tools": [{"toolSpec": {"name": "book", "inputSchema": {"json": ROOM}}}]}
GEMINI_TOOLS = [{"functionDeclarations": [{"name": "book", "parameters": GEMINI_ROOM}]}]
SEARCH = {"type": "server_tool_use", "id": "s", "name": "web_search", "input": {}}


@pytest.mark.parametrize(
    ("settings", "response", "verdict"),
    [
        ({"response_format": AS_ROOM}, completion('{"room": "Oak"}'), "correct"),
        ({"response_format": AS_ROOM}, completion('{"room": 3}'), INVALID),
        ({"response_format": AS_ROOM}, completion("It is the Oak room."), INVALID),
        ({"response_format": AS_ROOM}, completion('{"ro... (truncated 9 chars)'), "unsure"),
        ({"response_format": AS_ROOM, "tools": TOOLS}, call("book", '{"room": "Oak"}'), "correct"),
        ({"text": {"format": {"type": "json_schema", "schema": ROOM}}}, completion("{}"), INVALID),
        ({"config": {"responseSchema": GEMINI_ROOM}}, completion('{"room": null}'), "correct"),
        ({"config": {"responseSchema": GEMINI_ROOM}}, completion('{"room": 3}'), INVALID),
        ({"format": ROOM}, ollama('{"room": "Oak"}'), "correct"),
        ({"format": ROOM}, ollama('{"room": 3}'), INVALID),
        ({"structured_outputs": {"json": ROOM}}, completion("{}"), INVALID),
        ({"extra_body": {"guided_json": ROOM}}, completion("{}"), INVALID),
        ({"response_schema": {"$ref": "other.json"}}, completion('{"room": 3}'), "unsure"),
        ({"response_schema": {"type": "dict"}}, completion('{"room": 3}'), "unsure"),
        ({"tools": TOOLS}, call("book", "{}"), INVALID),
        ({"tools": TOOLS}, call("cancel", '{"room": "Oak"}'), INVALID),
        ({"tools": TOOLS}, completion('<tool_call>{"name": "book"'), "unsure"),
        ({"tools": TOOLS}, completion("Which day?"), "correct"),
        ({"tools": TOOLS, "tool_choice": "required"}, completion("I will."), INVALID),
        ({"tools": TOOLS, "tool_choice": "none"}, call("book", '{"room": "Oak"}'), INVALID),
        ({"tool_choice": {"type": "tool", "name": "find"}}, call("book", "{}"), INVALID),
        ({"toolConfig": BEDROCK_TOOLS}, call("book", '{"room": 3}'), INVALID),
        ({"tools": GEMINI_TOOLS}, gemini("STOP", functionCall={"name": "book"}), "correct"),
        ({"tools": GEMINI_TOOLS}, gemini("STOP", functionCall={"name": "pay"}), INVALID),
        ({"tools": ANTHROPIC_TOOLS}, anthropic("end_turn", SEARCH), "correct"),
        (
            {"tools": ANTHROPIC_TOOLS},
            anthropic(None, {"type": "tool_use", "name": "book"}),
            INVALID,
        ),
        ({"max_tokens": 9}, anthropic("max_tokens"), "correct"),
        ({"max_tokens": 9}, anthropic("pause_turn"), "cut-off-answer"),
    ],
)
def test_an_answer_has_the_form_that_was_asked_for(settings, response, verdict, tmp_path):
    assert verdicts_of(repeated(chat(ASK, **settings), response), tmp_path) == [verdict]


def test_a_schema_fetches_nothing(tmp_path):
    (tmp_path / "room.json").write_text(json.dumps(ROOM))
    assert fits({}, {"$ref": (tmp_path / "room.json").as_uri()}) is None
    assert fits({}, {"$defs": {"room": ROOM}, "$ref": "#/$defs/room"}) is False


def test_a_schema_that_never_ends_is_given_up():
    assert fits({}, {"$ref": "#"}) is None
    assert fits("a" * 60 + "!", {"pattern": "^(a|aa)+$"}) is None
    assert fits("b", {"pattern": "^a+$"}) is False


def test_one_call_is_one_answer_in_every_spelling():
    block = {"type": "tool_use", "id": "t", "name": "book", "input": {"room": "Oak"}}
    stream = [
        {"type": "content_block_start", "content_block": block | {"input": {}}},
        {"type": "content_block_delta", "delta": {"partial_json": '{"room": "Oak"}'}},
    ]
    bodies = [call("book", '{"room":"Oak"}'), anthropic("tool_use", block), stream]
    assert len({parse_answer(json.dumps(body)).key for body in bodies}) == 1


@pytest.mark.parametrize(
    "limit",
    [
        {"cache": {"s-maxage": 300}},
        {"cache": {"ttl": 300}},
        {"extra_body": {"cache": {"s-max-age": "300"}}},
        {"extra_headers": {"Cache-Control": "max-age=300"}},
        {"headers": {"x-bf-cache-ttl": "5m"}},
    ],
)
def test_an_answer_is_no_older_than_its_request_allows(limit, tmp_path):
    log = Log()
    origin = log.miss(chat(ASK, **limit))
    log.hit(chat(ASK, **limit), origin, after=timedelta(seconds=300))
    log.hit(chat(ASK, **limit), origin, after=timedelta(seconds=5))
    assert verdicts_of(log, tmp_path) == ["correct", "past-own-ttl"]


def test_an_origins_time_to_live_binds_its_hits_and_its_maximum_age_does_not(tmp_path):
    log = Log()
    for question, cache in (("Why?", {"ttl": 60}), ("How?", {"s-maxage": 60})):
        log.hit(question, log.miss(chat(question, cache=cache)), after=timedelta(hours=1))
    assert verdicts_of(log, tmp_path) == ["past-own-ttl", "correct"]


@pytest.mark.parametrize(
    ("asked", "on_miss", "on_hit", "verdict"),
    [
        (("helper", "helper"), "mini-2026-03-01", "helper", "correct"),
        (("helper", "helper"), "helper", "cache", "correct"),
        ((None, None), "mini-2026-03-01", "mini", "correct"),
        ((None, None), "mini", "cache", "correct"),
        (("helper", "helper"), "mini", "large", "unsure"),
        (("mini", "large"), "mini", "cache", "model-not-in-key"),
        ((None, None), "mini-2026-03-01", "mini-2026-09-01", "model-not-in-key"),
        ((None, None), "large-mini", "large", "model-not-in-key"),
    ],
)
def test_a_hits_row_may_name_an_alias_or_the_cache(asked, on_miss, on_hit, verdict, tmp_path):
    log = Log()
    origin = log.miss(chat(ASK, model=asked[0]), model=on_miss)
    log.hit(chat(ASK, model=asked[1]), origin, model=on_hit)
    assert verdicts_of(log, tmp_path) == [verdict]
