"""Wherever Polars reads a body by itself, the parser agrees."""

import json

import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from cachelint.log.files.plain_bodies import with_last_message, with_sole_answer
from cachelint.request.parse import parse_answer, parse_request

ODD = ["", " ", "null", "0", "false", "[]", "{}", "redacted-by-litellm", "[REDACTED]", '"message"']
TEXTS = st.sampled_from(["Yes.", "No", " two  words\n", *ODD]) | st.text(max_size=8)
CALL = {"id": "c", "type": "function", "function": {"name": "f", "arguments": "{}"}}
CONTENT = TEXTS | st.sampled_from([None, 0, [], [{"type": "text", "text": "Part"}]])
MESSAGES = st.fixed_dictionaries(
    {"role": st.sampled_from(["user", "assistant"]), "content": CONTENT},
    optional={
        "tool_calls": st.sampled_from([None, [], [CALL]]),
        "function_call": st.sampled_from([None, CALL["function"]]),
        "refusal": st.sampled_from([None, "No."]),
    },
)
CHOICES = st.fixed_dictionaries({"message": MESSAGES}, optional={"finish_reason": st.just("stop")})
ANSWERS = st.fixed_dictionaries(
    {}, optional={"id": st.sampled_from(["a", "", 'q"']), "object": st.just("chat.completion")}
).flatmap(lambda rest: st.lists(CHOICES, max_size=2).map(lambda each: rest | {"choices": each}))
INDENTS = st.sampled_from([None, 2])


def read(function, column, bodies):
    return function(pl.LazyFrame({column: bodies}, {column: pl.String})).collect().to_dicts()


def test_a_plain_body_takes_the_fast_path():
    body = '{"id": "a", "choices": [{"message": {"content": "Yes."}}]}'
    assert read(with_sole_answer, "response_body", [body])[0]["text"] == "Yes."
    body = '{"messages": [{"role": "user", "content": "Why?"}]}'
    assert read(with_last_message, "request_body", [body])[0]["text"] == "Why?"


@given(st.lists(ANSWERS, min_size=5, max_size=10), INDENTS)
def test_answers(answers, indent):
    bodies = [json.dumps(each, indent=indent) for each in answers]
    for row in read(with_sole_answer, "response_body", bodies):
        if row["text"] is not None:
            parsed = parse_answer(row["response_body"])
            plain = parse_answer(json.dumps({"choices": [{"message": {"content": row["text"]}}]}))
            assert (parsed.key, parsed.response_id or None) == (plain.key, row["id"])


@given(st.lists(st.lists(MESSAGES, max_size=2), min_size=5, max_size=10), st.booleans())
def test_requests(conversations, bare):
    bodies = [json.dumps(each if bare else {"messages": each}) for each in conversations]
    for row in read(with_last_message, "request_body", bodies):
        if row["text"] is not None:
            parsed = parse_request(row["request_body"])
            assert (parsed.partial, parsed.messages[-1].sent_text) == (False, row["text"])
