"""A logged body, read as a request or an answer. `None` is missing evidence, never a value."""

import re
from typing import Any

from cachelint.request.answers import read_answer
from cachelint.request.canonical import Answer, Request
from cachelint.request.content import as_list
from cachelint.request.decoding import NOT_JSON, PastLimit, load
from cachelint.request.endings import odd_ending
from cachelint.request.marks import has_cut_mark, is_ciphertext, is_placeholder, is_removal_note
from cachelint.request.requests import TURN_FIELDS, read_request, turns_field
from cachelint.request.streams import STREAM_START, events_in, read_stream
from cachelint.request.tool_calls import spell_tool_call
from cachelint.request.wholeness import (
    holds_a_question,
    holds_nothing,
    is_broken_json,
    lost_a_part,
)

__all__ = ["PastLimit", "parse_answer", "parse_request", "request_fields"]

# What is left of a response starts with one of its keys, or ends inside its first key.
_RESPONSE_START = re.compile(
    r"""\s*+"?\[?\s*+\{\s*+(?:\\?["'](?:\w*\\?["']?\\?\Z|(?:id|object|choices|candidates|type|role"""
    r"""|model|created|output|content|usage|message|error|index|response_?[iI]d"""
    r"""|ResponseMetadata|messageStart)\\?["'])|\Z)"""
)
_RESPONSE_KEY = re.compile(r"""["'](?:choices|candidates|finish_reason|stop_reason)\\?["']\s*:""")
_SHORTEST_DISTINCT_START = 200


def parse_request(
    body: str | None,
    system_prompt: str | None = None,
    parameters: str | None = None,
    tools: str | None = None,
) -> Request | None:
    """The last three are for logs that keep them beside the body."""
    if body is None:
        return None
    value = load(body, exact=True)
    is_envelope = _is_envelope(value)
    if not is_envelope and (_stands_for_a_body(value) or is_ciphertext(body)):
        return None
    request = read_request(_fields(body, value, system_prompt, parameters, tools))
    if holds_nothing(request):
        return None
    request.partial = lost_a_part(request, body)
    if parameters or tools:
        request.partial |= any(each and load(each) is NOT_JSON for each in (parameters, tools))
    if is_envelope:
        return request
    if isinstance(value, dict | list):
        request.partial |= not holds_a_question(value)
    else:
        request.is_plain_text = True
        request.partial |= is_broken_json(value if isinstance(value, str) else body)
    return request


def parse_answer(
    body: str | None,
    finish_reason: str | None = None,
    tool_name: str | None = None,
    tool_arguments: str | None = None,
) -> Answer | None:
    """The last three are for logs that keep them beside the body."""
    if body is None:
        return None
    value = load(body)
    if value is NOT_JSON and STREAM_START.match(body):
        if not (events := events_in(body)):
            return None
        answer = read_stream(events)
        if answer is None and body.lstrip().startswith(("data:", "event:")):
            # Events of an unknown kind do not show whether the stream ended.
            answer = Answer((body,), partial=True)
    elif isinstance(value, list):
        answer = read_stream(value) or read_answer(value)
    else:
        answer = read_answer(value)
        if answer is None and isinstance(value, dict) and "choices" in value:
            answer = read_stream([value])  # One chunk of a stream.
    if answer is None:
        answer = _bare_answer(body, value)
    elif answer.texts and answer.texts[0] and is_removal_note(answer.texts[0]):
        return None
    if answer and tool_name and not answer.tool_calls:
        answer = answer._replace(tool_calls=(spell_tool_call(tool_name, tool_arguments or ""),))
    if answer and finish_reason and not answer.ending:
        return answer._replace(ending=odd_ending(finish_reason))
    return answer


def request_fields(
    body: str,
    system_prompt: str | None = None,
    parameters: str | None = None,
    tools: str | None = None,
) -> dict[str, Any]:
    """Any logged request as the JSON object that an API would take."""
    return _fields(body, load(body), system_prompt, parameters, tools)


def _fields(
    body: str, value: Any, system_prompt: str | None, parameters: str | None, tools: str | None
) -> dict[str, Any]:
    if not (isinstance(value, dict) and turns_field(value)):
        turns = value if _is_envelope(value) else {"role": "user", "content": body}
        value = {"messages": as_list(turns)}
    beside = load(parameters) if parameters else None
    if isinstance(beside, dict):
        value = beside | value
    if system_prompt:
        parts = load(system_prompt)
        is_parts = isinstance(parts, list) and all(isinstance(part, dict) for part in parts)
        value.setdefault("system", parts if is_parts else system_prompt)
    if tools:
        value.setdefault("tools", tools if (listed := load(tools)) is NOT_JSON else listed)
    return value  # type: ignore[no-any-return]


def _is_envelope(value: Any) -> bool:
    """A provider's request, a list of messages, or one message."""
    if isinstance(value, dict):
        return bool(turns_field(value)) or _is_turn(value)
    return isinstance(value, list) and bool(value) and _is_turn(value[0])


def _is_turn(value: Any) -> bool:
    return isinstance(value, dict) and (
        ("role" in value and not value.keys().isdisjoint(("content", "parts", "tool_calls")))
        or isinstance(value.get("parts"), list)
        or value.get("type") in ("function_call", "function_call_output")
    )


def _stands_for_a_body(value: Any) -> bool:
    if isinstance(value, dict):
        lost_its_turns = not value.keys().isdisjoint(TURN_FIELDS) and not holds_a_question(value)
        return lost_its_turns or value.get("type") == "encrypted"
    return isinstance(value, str) and is_placeholder(value)


def _bare_answer(body: str, value: Any) -> Answer | None:
    """A body in no provider's shape is the model's own text, unless the logger got at it."""
    is_text = value is NOT_JSON or isinstance(value, str)
    if is_text and (_RESPONSE_START.match(body) or _RESPONSE_KEY.search(body)):
        # A long start still tells which hits got one answer.
        return Answer((body,), partial=True) if len(body) >= _SHORTEST_DISTINCT_START else None
    if isinstance(value, dict):
        text = value.get("text")
        if value.get("type") == "encrypted" or (isinstance(text, str) and is_removal_note(text)):
            return None
    if not isinstance(value, bool) and is_placeholder(value if isinstance(value, str) else body):
        return None
    return Answer((body,), partial=has_cut_mark(body))
