"""The standard fields of a log, and the words that their values are written in."""

import re
from typing import Literal

Kind = Literal["text", "name", "body", "time", "flag", "number", "list", "locale"]
"""A name is a text in which `NO_NAMES` mean that there is none."""

FIELDS: dict[str, Kind] = {
    "request_id": "text",
    "timestamp": "time",
    "model": "text",
    "cache_hit": "flag",
    "request_body": "body",
    "response_body": "body",
    "system_prompt": "body",
    "request_parameters": "body",
    "tools": "body",
    "finish_reason": "text",
    "tool_call_name": "text",
    "tool_call_arguments": "body",
    "truncated": "flag",
    "hits_lack_settings": "flag",
    "hits_lack_system_prompt": "flag",
    "request_hash": "name",
    "response_hash": "name",
    "response_id": "name",
    "origin_id": "name",
    "cache_key": "name",
    "similarity": "number",
    "miss_reason": "text",
    "tenant": "name",
    "user": "name",
    "api_key_id": "name",
    "locale": "locale",
    "role": "text",
    "knowledge_version": "text",
    "config_version": "text",
    "source_ids": "list",
    "conversation_id": "name",
    "content_class": "text",
    "cost_usd": "number",
    "latency_ms": "number",
    "end_time": "time",
    "feedback": "text",
    "handoff": "flag",
}
DEFAULT_TABLE = "request_logs"
REQUEST_PARTS = ("request_body", "system_prompt", "request_parameters", "tools")
TOOL_CALL_PARTS = ("tool_call_name", "tool_call_arguments")
ANSWER_PARTS = ("response_body", "finish_reason", *TOOL_CALL_PARTS)
SCOPE_FIELDS = ("model", "tenant", "locale", "role", "knowledge_version", "config_version")
TIME_BUCKETS = {"minute": "%Y-%m-%d %H:%M", "hour": "%Y-%m-%d %H:00", "day": "%Y-%m-%d"}

TRUE_WORDS = ("true", "t", "1", "1.0", "yes", "y", "hit", "semantic hit", "cache hit", "correct")
FALSE_WORDS = (
    *("false", "f", "0", "0.0", "no", "n", "none", "wrong"),
    *("miss", "semantic miss", "cache miss", "bypass", "refresh", "disabled"),
)
BLANK_WORDS = ("", "null", "\\n", "n/a", "na", "nan", "nat", "-", "?", "unsure")
NO_NAMES = ("", "null", "NULL", "None", "undefined", "00000000-0000-0000-0000-000000000000")
NO_BODIES = ("", "{}", "[]", "null", '"{}"')
UUID_7 = r"^([0-9a-f]{8}-[0-9a-f]{4})-7[0-9a-f]{3}-"
"""Its first twelve digits are a time in milliseconds."""


def plain_name(column: str) -> str:
    """`Cache Hit`, `cacheHit` and `cache_hit` are one header."""
    return re.sub(r"[\W_]+", "", column).lower()


def words_of(name: str) -> list[str]:
    """`x-cacheStatus` has the words x, cache and status."""
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)]


def is_a_name(column: str) -> bool:
    """A file with no header has its first row's cells for names. No message may quote those."""
    is_short = len(column) <= 50 and len(column.split()) <= 3
    return is_short and re.fullmatch(r"[@$]?[^\W\d][\w .()-]*", column, re.ASCII) is not None
