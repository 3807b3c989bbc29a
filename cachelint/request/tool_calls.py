"""The tool calls of an answer, in one spelling, so that a streamed one equals a whole one."""

from typing import Any, NamedTuple

import orjson

from cachelint.request.embedded_json import dump_json
from cachelint.request.text import canonical_json

_CALL_TYPES = ("tool_use", "tool_call", "function_call", "custom_tool_call")
_HOLDERS = ("tool_call", "function", "custom", "functionCall", "function_call", "toolUse")
_CUSTOM_TYPES = ("custom", "custom_tool_call")


class ToolCall(NamedTuple):
    name: str
    arguments: str | None
    """JSON text, if the model wrote it well. `None` for a tool that takes free text."""

    @classmethod
    def of(cls, spelled: str) -> "ToolCall":
        """From an item of `Answer.tool_calls`."""
        fields = orjson.loads(spelled)
        if not isinstance(fields, dict):
            return cls("", None)
        return cls(fields.get("name", ""), fields.get("arguments"))

    @property
    def has_broken_arguments(self) -> bool:
        try:
            return self.arguments is not None and not isinstance(orjson.loads(self.arguments), dict)
        except orjson.JSONDecodeError:
            return True


def read_tool_call(part: dict[str, Any]) -> str | None:
    """`None` if this part of a message calls no tool of the app's."""
    call = part
    takes_text = part.get("type") in _CUSTOM_TYPES
    for holder in _HOLDERS:
        if isinstance(call.get(holder), dict):
            call = call[holder]
            takes_text = takes_text or holder == "custom"
    if call is part and part.get("type") not in _CALL_TYPES:
        return None
    if takes_text:
        return dump_json({"name": str(call.get("name")), "input": call.get("input")})
    given = (call[name] for name in ("arguments", "args", "input") if call.get(name) is not None)
    return spell_tool_call(str(call.get("name") or ""), next(given, ""))


def spell_tool_call(name: str, arguments: Any) -> str:
    # A call with no arguments may be streamed as no text at all.
    text = (arguments.strip() or "{}") if isinstance(arguments, str) else dump_json(arguments)
    return dump_json({"name": name, "arguments": canonical_json(text) or text})
