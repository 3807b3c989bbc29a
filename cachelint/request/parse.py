"""A logged body, read as a request or an answer. `None` is missing evidence, never a value."""

import re
from typing import Any

import orjson

from cachelint.request import openai_chat
from cachelint.request.canonical import Answer, Message, Request

# What loggers write in place of a text. queries/tally.sql has this too.
_PLACEHOLDER = re.compile(
    r"\s*(|\{\}|\[\]|null|\W{0,3}redacted([-_ ]by[-_ ]\w+)?\W{0,3})\s*", re.IGNORECASE
)
_LONGEST_PLACEHOLDER = 64


def parse_request(body: str | None) -> Request | None:
    """Read a chat completions request or a bare list of messages. All else is plain text."""
    if body is None or _is_placeholder(body):
        return None
    value = _load(body)
    if isinstance(value, list) and value and isinstance(value[0], dict) and "role" in value[0]:
        value = {"messages": value}
    try:
        request = openai_chat.read_request(value) if isinstance(value, dict) else None
        if request is not None and request.settings:
            orjson.dumps([request.settings])
    except orjson.JSONEncodeError:  # Nested too deep to compare as a structure.
        request = None
    if request is None:
        return Request((Message("user", body),), {})
    for message in request.messages:
        if message.role != "system" and (
            message.media or message.tool_traffic or not _is_placeholder(message.sent_text)
        ):
            return request
    has_only_system_text = request.messages and all(
        message.role == "system" and not _is_placeholder(message.sent_text)
        for message in request.messages
    )
    return request if has_only_system_text else None


def parse_answer(body: str | None) -> Answer | None:
    if body is None or _is_placeholder(body):
        return None
    value = _load(body)
    try:
        answer = openai_chat.read_answer(value) if isinstance(value, dict) else None
    except orjson.JSONEncodeError:
        answer = None
    return answer or Answer((body,))


def _is_placeholder(text: str) -> bool:
    return len(text) <= _LONGEST_PLACEHOLDER and _PLACEHOLDER.fullmatch(text) is not None


def _load(body: str) -> Any:
    try:
        return orjson.loads(body)
    except orjson.JSONDecodeError:
        return None
