"""The token counts that a provider reports with an answer."""

from typing import Any

_USAGES = ("usage", "usageMetadata", "usage_metadata")
_OUTPUT_COUNTS = (
    *("completion_tokens", "output_tokens", "outputTokens"),
    *("candidatesTokenCount", "candidates_token_count"),
)
_WHOLE_INPUT_COUNTS = ("prompt_tokens", "promptTokenCount", "prompt_token_count")
# Anthropic and Bedrock count what their prompt cache held apart from the rest.
_INPUT_SHARES = (
    *("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"),
    *("inputTokens", "cacheReadInputTokens", "cacheWriteInputTokens"),
)


def token_counts(body: dict[str, Any]) -> tuple[int | None, int | None]:
    """The tokens of the whole prompt, and those of the answer."""
    for name in _USAGES:
        if isinstance(usage := body.get(name), dict):
            return _input_tokens(usage), _first_count(usage, _OUTPUT_COUNTS)
    return None, None


def _input_tokens(usage: dict[str, Any]) -> int | None:
    if (whole := _first_count(usage, _WHOLE_INPUT_COUNTS)) is not None:
        return whole
    shares = [usage[name] for name in _INPUT_SHARES if type(usage.get(name)) is int]
    return sum(shares) if shares else None


def _first_count(usage: dict[str, Any], names: tuple[str, ...]) -> int | None:
    for name in names:
        if type(count := usage.get(name)) is int:
            return count
    return None
