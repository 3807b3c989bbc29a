"""Which fields of a request can shape its answer. An unknown field is assumed to."""

import re
from typing import Any

from cachelint.request.embedded_json import dump_json

# queries/tally.sql has both tables too; a test holds the two engines equal on every entry.
HARMLESS_FIELDS = frozenset(
    {
        "cachePoint",
        "cache_control",
        "correlation_id",
        "idempotency_key",
        "litellm_call_id",
        "litellm_trace_id",
        "metadata",
        "prompt_cache_breakpoint",
        "prompt_cache_key",
        "prompt_cache_options",
        "prompt_cache_retention",
        "requestMetadata",
        "request_id",
        "safety_identifier",
        "service_tier",
        "span_id",
        "store",
        "stream",
        "stream_options",
        "timeout",
        "trace_id",
        "traceparent",
        "user",
    }
)
DEFAULTS: dict[str, Any] = {
    "frequency_penalty": 0,
    "logprobs": False,
    "n": 1,
    "parallel_tool_calls": True,
    "presence_penalty": 0,
    "response_format": {"type": "text"},
    "temperature": 1,
    "tool_choice": "auto",
    "top_p": 1,
}
_GROUPS = frozenset({"generationConfig", "generation_config", "config", "inferenceConfig", "text"})
_OTHER_NAMES = {
    "max_tokens": ("max_completion_tokens", "max_output_tokens", "maxOutputTokens", "maxTokens"),
    "stop": ("stop_sequences", "stopSequences"),
    "n": ("candidateCount", "candidate_count"),
    "top_p": ("topP",),
    "model": ("modelId",),
    "response_format": ("format",),
}
_STANDARD_NAME = {other: name for name, others in _OTHER_NAMES.items() for other in others}
_BYPASS = re.compile(
    r'"(?:no[-_]?cache|(?:skip|bypass|disable)[-_]?cache|[\w-]*cache[-_](?:bypass|skip|force[-_]refresh))":"?true'
    r'|"(?:cache|caching|use[-_]?cache)":(?:false|"no-cache")|"cache[-_]control":"[^"]*no-(?:cache|store)',
    re.IGNORECASE,
)


def is_empty(value: Any) -> bool:
    return value is None or value == [] or value == {} or value == ""


def asks_for_a_fresh_answer(settings: dict[str, Any]) -> bool:
    return bool(settings and _BYPASS.search(dump_json(settings)))


def flattened(fields: dict[str, Any]) -> dict[str, Any]:
    """With the settings that a provider keeps in a group brought to the top, if none clashes."""
    for name in sorted(_GROUPS.intersection(fields)):
        group = fields[name]
        if isinstance(group, dict) and fields.keys().isdisjoint(group):
            fields = {other: value for other, value in fields.items() if other != name} | group
    return fields


def canonical_settings(fields: dict[str, Any]) -> dict[str, Any]:
    """Under the names of OpenAI's chat completions."""
    settings: dict[str, Any] = {}
    for name in sorted(fields):
        value = fields[name]
        if name in HARMLESS_FIELDS or is_empty(value):
            continue
        standard = _STANDARD_NAME.get(name)
        if standard and standard not in settings and is_empty(fields.get(standard)):
            name = standard
        if isinstance(value, float) and value % 1 == 0 and -1e9 < value < 1e9:
            value = int(value)
        if value != DEFAULTS.get(name):
            settings[name] = [value] if name == "stop" and isinstance(value, str) else value
    return settings
