"""A logged body, read as a request or an answer. `None` is missing evidence, never a value."""

import re
from typing import Any

import orjson

from cachelint.errors import InputError
from cachelint.request.answers import is_cut_off, read_answer
from cachelint.request.canonical import Answer, Request
from cachelint.request.content import as_list
from cachelint.request.requests import read_request, turns_field
from cachelint.request.streams import STREAM_START, events_in, read_stream

MAX_BODY_BYTES = 100_000_000
MAX_NESTING = 200

# What loggers write in place of a text, or into one that they shorten. queries/tally.sql has
# the same three patterns.
_PLACEHOLDER = re.compile(
    r"\s*(|\{\}|\[\]|null|\W{0,3}redacted([-_ ]by[-_ ]\w+)?\W{0,3})\s*", re.IGNORECASE
)
_TRUNCATED = re.compile(
    r"litellm_truncated|\.\.\. \(truncated \d+ chars\)|truncated by litellm"
    r'|\[base64_data truncated|\[truncated\]"'
    r'|"(?:contents?|text|system|input|prompt)": ?"\W{0,3}(?i:redacted)(?:[-_ ]\w+){0,2}\W{0,3}"'
)
_ENVELOPE_START = re.compile(r'[\[{].{0,200}?"(?:messages|role|contents|choices)"\s*:', re.DOTALL)
_LONGEST_PLACEHOLDER = 64
_NOT_JSON = object()


class PastLimit(InputError):
    """A body too large or too deep to compare."""


def parse_request(
    body: str | None,
    system_prompt: str | None = None,
    parameters: str | None = None,
    tools: str | None = None,
) -> Request | None:
    """The last three are for logs that keep them beside the body."""
    if body is None or _is_placeholder(body):
        return None
    value = _load(body)
    if isinstance(value, dict) and _is_encrypted(value):
        return None
    request = read_request(_fields(body, value, system_prompt, parameters, tools))
    turns = [each for each in request.messages if each.role != "system"] or request.messages
    if not any(
        each.media or each.tool_traffic or not _is_placeholder(each.sent_text) for each in turns
    ):
        return None
    is_broken_off = value is _NOT_JSON and _ENVELOPE_START.match(body) is not None
    request.partial = is_broken_off or _has_truncation_mark(body)
    return request


def parse_answer(body: str | None, finish_reason: str | None = None) -> Answer | None:
    if body is None or _is_placeholder(body):
        return None
    value = _load(body)
    try:
        if value is _NOT_JSON:
            answer = read_stream(events_in(body)) if STREAM_START.match(body) else None
        else:
            answer = (isinstance(value, list) and read_stream(value)) or read_answer(value)
    except orjson.JSONDecodeError:  # A stream that the logger cut short.
        return None
    if answer is None:
        if isinstance(value, dict) and (_is_encrypted(value) or _is_redacted(value.get("text"))):
            return None
        answer = Answer((body,))
    elif answer.texts and _is_redacted(answer.texts[0]):
        return None
    return answer._replace(cut_off=True) if finish_reason and is_cut_off(finish_reason) else answer


def request_fields(
    body: str,
    system_prompt: str | None = None,
    parameters: str | None = None,
    tools: str | None = None,
) -> dict[str, Any]:
    """Any logged request as the JSON object that an API would take."""
    return _fields(body, _load(body), system_prompt, parameters, tools)


def _fields(
    body: str, value: Any, system_prompt: str | None, parameters: str | None, tools: str | None
) -> dict[str, Any]:
    if not (isinstance(value, dict) and turns_field(value)):
        is_turns = isinstance(value, list) and value and _is_turn(value[0])
        turns = value if is_turns or _is_turn(value) else {"role": "user", "content": body}
        value = {"messages": as_list(turns)}
    beside = _load(parameters) if parameters else None
    if isinstance(beside, dict):
        value = beside | value
    if system_prompt:
        parts = _load(system_prompt)
        is_parts = isinstance(parts, list) and all(isinstance(part, dict) for part in parts)
        value.setdefault("system", parts if is_parts else system_prompt)
    if tools:
        value.setdefault("tools", tools if (listed := _load(tools)) is _NOT_JSON else listed)
    return value  # type: ignore[no-any-return]


def _is_turn(value: Any) -> bool:
    return isinstance(value, dict) and (
        ("role" in value and not value.keys().isdisjoint(("content", "parts", "tool_calls")))
        or isinstance(value.get("parts"), list)
        or value.get("type") in ("function_call", "function_call_output")
    )


def _is_placeholder(text: str) -> bool:
    return len(text) <= _LONGEST_PLACEHOLDER and _PLACEHOLDER.fullmatch(text) is not None


def _is_redacted(text: Any) -> bool:
    return isinstance(text, str) and _is_placeholder(text) and "redacted" in text.lower()


def _is_encrypted(value: dict[str, Any]) -> bool:
    return value.get("type") == "encrypted"


def _has_truncation_mark(body: str) -> bool:
    may_have = "truncated" in body or "edacted" in body or "EDACTED" in body
    return may_have and _TRUNCATED.search(body) is not None


def _load(body: str) -> Any:
    if len(body) > MAX_BODY_BYTES:
        raise PastLimit(f"a body is over the limit of {MAX_BODY_BYTES // 10**6} MB")
    try:
        value = orjson.loads(body)
    except orjson.JSONDecodeError as error:
        if "depth" in error.msg or "recursion" in error.msg:
            raise _too_deep() from None
        return _NOT_JSON
    if isinstance(value, str) and value.startswith(("{", "[")):  # Encoded twice.
        return _load(value)
    if len(body) > 2 * MAX_NESTING and body.count("[") + body.count("{") > MAX_NESTING:
        _check_nesting(value)
    return value


def _check_nesting(value: Any) -> None:
    level = [value]
    for _ in range(MAX_NESTING):
        level = [
            member
            for each in level
            if isinstance(each, dict | list)
            for member in (each.values() if isinstance(each, dict) else each)
        ]
        if not level:
            return
    raise _too_deep()


def _too_deep() -> PastLimit:
    return PastLimit(f"a body's JSON is nested deeper than the limit of {MAX_NESTING} levels")
