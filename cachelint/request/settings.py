"""Which fields of a request can shape its answer. An unknown field is assumed to."""

import re
from typing import Any

from cachelint.request.embedded_json import dump_json

PROMPT_CACHE_HINTS = frozenset({"cachePoint", "cache_control", "prompt_cache_breakpoint"})
"""Harmless in a message or a part of one, too."""
# Harmless only at the top of a body: further in, `user` or `metadata` may be the app's own.
HARMLESS_FIELDS = PROMPT_CACHE_HINTS | frozenset(
    {
        "correlation_id",
        "idempotency_key",
        "litellm_call_id",
        "litellm_metadata",
        "litellm_session_id",
        "litellm_trace_id",
        "metadata",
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
# An empty value elsewhere can say something: `web_search_options: {}` turns the search on.
_UNSET_WHEN_EMPTY = _GROUPS | {
    *("model", "tools", "functions", "stop", "logit_bias", "include", "suffix", "cache"),
    *("safetySettings", "extra_body", "extra_headers", "additionalModelRequestFields"),
}
_OTHER_NAMES = {
    "max_tokens": ("max_completion_tokens", "max_output_tokens", "maxOutputTokens", "maxTokens"),
    "stop": ("stop_sequences", "stopSequences"),
    "n": ("candidateCount", "candidate_count"),
    "top_p": ("topP",),
    "top_k": ("topK",),
    "presence_penalty": ("presencePenalty",),
    "frequency_penalty": ("frequencyPenalty",),
    "response_mime_type": ("responseMimeType",),
    "response_schema": ("responseSchema",),
    "response_json_schema": ("responseJsonSchema",),
    "response_modalities": ("responseModalities",),
    "toolConfig": ("tool_config",),
    "safetySettings": ("safety_settings",),
    "cachedContent": ("cached_content",),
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


def shaping_fields(body: dict[str, Any]) -> dict[str, Any]:
    """Without the harmless ones, and with a provider's groups opened, if no name clashes."""
    fields = {name: value for name, value in body.items() if name not in HARMLESS_FIELDS}
    if _GROUPS.isdisjoint(fields):
        return fields
    for name in sorted(_GROUPS.intersection(fields)):
        group = fields[name]
        if isinstance(group, dict) and fields.keys().isdisjoint(group):
            fields = {other: value for other, value in fields.items() if other != name} | group
    return fields


def canonical_settings(fields: dict[str, Any]) -> dict[str, Any]:
    """Under the names of OpenAI's chat completions, where it has such a setting."""
    settings: dict[str, Any] = {}
    for name in sorted(fields):
        value = fields[name]
        standard = _STANDARD_NAME.get(name)
        if standard and standard not in settings and is_empty(fields.get(standard)):
            name = standard
        if value is None or (name in _UNSET_WHEN_EMPTY and is_empty(value)):
            continue
        if isinstance(value, float) and value % 1 == 0 and -1e9 < value < 1e9:
            value = int(value)
        default = DEFAULTS.get(name)
        if value != default or type(value) is not type(default):
            settings[name] = [value] if name == "stop" and isinstance(value, str) else value
    return settings
