"""The parts of a message, in any provider's spelling."""

from typing import Any

from cachelint.request.embedded_json import dump_json
from cachelint.request.settings import PROMPT_CACHE_HINTS
from cachelint.request.text import canonical_json

_TEXT_TYPES = (None, "text", "input_text", "output_text")
_TOOL_TYPES = (
    *("tool_use", "tool_result", "tool_call", "tool_call_response"),
    *("function_call", "function_call_output", "custom_tool_call", "custom_tool_call_output"),
)
# Gemini and Bedrock give a part no type. Its one key says what it is.
_TOOL_KEYS = frozenset(
    {"functionCall", "function_call", "functionResponse", "function_response"}
    | {"toolUse", "toolResult"}
)
_THOUGHT_TYPES = ("thinking", "redacted_thinking", "reasoning", "thought")
_OPTIONAL_FIELDS = frozenset(
    {"content", "parts", "name", "refusal", "tool_calls", "tool_call_id", "annotations"}
    | {"citations", "logprobs", "images", "reasoning_content", "thinking_blocks"}
)
_CALL_ID_FIELDS = ("id", "call_id", "tool_call_id", "tool_use_id", "toolUseId")


def as_list(content: Any) -> list[Any]:
    if content is None:
        return []
    return content if isinstance(content, list) else [content]


def value_at(value: Any, *path: str) -> Any:
    """`None` if the path leads nowhere."""
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return value


def pruned(part: Any) -> Any:
    """Without prompt-cache hints, and without the empty keys that SDKs and Parquet fill in."""
    if not isinstance(part, dict):
        return part
    return {
        name: value
        for name, value in part.items()
        if name not in PROMPT_CACHE_HINTS and not _is_filled_in(name, value)
    }


def _is_filled_in(name: str, value: Any) -> bool:
    if name == "provider_specific_fields" and isinstance(value, dict):
        return all(member is None for member in value.values())
    return value is None or (name in _OPTIONAL_FIELDS and value in ("", []))


def text_of(part: Any) -> str | None:
    """Of a pruned part that holds text and nothing else."""
    if isinstance(part, dict) and part.keys() == {"guardContent"}:
        # Bedrock's mark for the text that a guardrail is to read.
        guarded = pruned(part["guardContent"])
        is_text = isinstance(guarded, dict) and guarded.keys() == {"text"}
        part = pruned(guarded["text"]) if is_text else None
    if isinstance(part, dict) and part.get("type") in _TEXT_TYPES:
        names = part.keys() - {"type"}
        part = part[names.pop()] if names in ({"text"}, {"content"}) else None
    return part if isinstance(part, str) else None


def is_tool_traffic(part: Any) -> bool:
    return isinstance(part, dict) and (
        part.get("type") in _TOOL_TYPES or not _TOOL_KEYS.isdisjoint(part)
    )


def is_thought(part: Any) -> bool:
    return isinstance(part, dict) and (
        part.get("type") in _THOUGHT_TYPES
        or part.get("thought") is True
        or "reasoningContent" in part
    )


def tool_item(item: dict[str, Any], call_numbers: dict[str, int]) -> str:
    """Ids are random, but which result belongs to which call is not."""

    def renumbered(fields: dict[str, Any]) -> dict[str, Any]:
        fields = {name: value for name, value in fields.items() if value is not None}
        for name in _CALL_ID_FIELDS:
            if name in fields:
                fields[name] = call_numbers.setdefault(str(fields[name]), len(call_numbers))
        if isinstance(fields.get("arguments"), str):
            fields["arguments"] = canonical_json(fields["arguments"]) or fields["arguments"]
        return fields

    item = renumbered(pruned(item))
    for name in item.keys() & (_TOOL_KEYS | {"function"}):
        if isinstance(item[name], dict):
            item[name] = renumbered(item[name])
    return dump_json(item)
