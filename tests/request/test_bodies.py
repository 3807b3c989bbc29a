import json

import pytest

from cachelint.request import decoding
from cachelint.request.parse import PastLimit, parse_answer, parse_request
from tests.support.logs import chat, completion
from tests.support.shapes import SHAPES, legacy, plain_text


def key(body):
    return parse_request(json.dumps(body)).key


def text_of(body):
    return body if isinstance(body, str) else json.dumps(body)


@pytest.mark.parametrize("shape", [each for each in SHAPES if each not in (legacy, plain_text)])
def test_every_provider_gives_one_canonical_form(shape):
    request, response = map(text_of, shape("Be brief.", "Why?", "Because it is so.", "a1"))
    assert parse_request(request).key == key(chat("Why?", "Be brief."))
    assert (
        parse_answer(response).key == parse_answer(json.dumps(completion("Because it is so."))).key
    )


def agent(id, result):
    call = {"id": id, "type": "function", "function": {"name": "stock", "arguments": "{}"}}
    return chat([
        {"role": "user", "content": "Any left?"},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": id, "content": result},
    ])  # fmt: skip


def test_tool_call_ids_do_not_count_and_results_do():
    assert key(agent("call_1", "3")) == key(agent("call_9", "3")) != key(agent("call_1", "0"))


def picture(data):
    parts = [
        {"type": "text", "text": "What is it?"},
        {"type": "image_url", "image_url": {"url": data}},
    ]
    return chat([{"role": "user", "content": parts}])


def test_large_pictures_are_ordinary_and_compared():
    assert key(picture("A" * 8_000_000)) != key(picture("A" * 7_999_999 + "B"))


def test_a_streamed_tool_call_equals_the_whole_one():
    whole = {"choices": [{"message": agent("c", "")["messages"][1]}]}
    pieces = [{"name": "stock", "arguments": "{"}, {"arguments": "}"}]
    chunks = [
        {"choices": [{"delta": {"tool_calls": [{"index": 0, "function": each}]}}]}
        for each in pieces
    ]
    assert parse_answer(json.dumps(chunks)).key == parse_answer(json.dumps(whole)).key


@pytest.mark.parametrize(
    "body", [None, " ", "{}", "[REDACTED]", '{"type": "encrypted", "data": "AA"}']
)
def test_a_placeholder_is_no_evidence(body):
    assert parse_request(body) is None
    assert parse_answer(body) is None


def test_a_body_that_the_logger_cut_is_partial():
    assert parse_request(json.dumps(chat("A long question"))[:-8]).partial
    assert not parse_request(json.dumps(chat("Why was my file truncated?"))).partial


@pytest.mark.parametrize("depth", [250, 100_000])
def test_deep_nesting_is_refused(depth):
    with pytest.raises(PastLimit, match="200 levels"):
        parse_request("[" * depth + "]" * depth)


def test_a_huge_body_is_refused():
    with pytest.raises(PastLimit, match="100 MB"):
        parse_answer("x" * (decoding.MAX_BODY_BYTES + 1))
