"""Which fields of a request can shape its answer. An unknown field is assumed to."""

from typing import Any

# queries/tally.sql has both tables too; a test holds the two engines equal on every entry.
HARMLESS_FIELDS = frozenset(
    {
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


def is_empty(value: Any) -> bool:
    return value is None or value == [] or value == {} or value == ""


def canonical_settings(fields: dict[str, Any]) -> dict[str, Any]:
    settings = {
        name: int(value)
        if isinstance(value, float) and value % 1 == 0 and -1e9 < value < 1e9
        else value
        for name, value in fields.items()
        if name not in HARMLESS_FIELDS and not is_empty(value) and value != DEFAULTS.get(name)
    }
    if "max_completion_tokens" in settings and "max_tokens" not in settings:
        settings["max_tokens"] = settings.pop("max_completion_tokens")
    if isinstance(settings.get("stop"), str):
        settings["stop"] = [settings["stop"]]
    return settings
