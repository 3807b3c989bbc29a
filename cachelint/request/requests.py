"""Request bodies of OpenAI, Anthropic, Gemini and Bedrock.

Whatever is not understood is kept, so that it is still compared.
"""

import sys
from functools import lru_cache
from typing import Any

from cachelint.request.canonical import Message, Request, digest
from cachelint.request.content import (
    as_list,
    is_thought,
    is_tool_traffic,
    pruned,
    text_of,
    tool_item,
)
from cachelint.request.embedded_json import dump_json
from cachelint.request.settings import canonical_settings, shaping_fields
from cachelint.request.wholeness import holds_a_question, is_hollow_part

TURN_FIELDS = ("messages", "contents", "input", "prompt", "promptVariables")
_TURN_TYPES = (list, str, dict)
_SYSTEM_FIELDS = ("system", "instructions", "systemInstruction", "system_instruction")
_TOOL_FIELDS = ("tool_calls", "function_call", "tool_call_id")
_ROLES = {"developer": "system", "model": "assistant"}
_MESSAGE_KEYS = frozenset({"role", "content", "parts"})
_MEDIA_KEYS = frozenset({"inlineData", "inline_data", "fileData", "file_data"})
_shared_message = lru_cache(maxsize=1024)(Message)


def turns_field(body: dict[str, Any]) -> str:
    """Where a request has its messages. Empty if this is no request."""
    for name in TURN_FIELDS:
        if isinstance(body.get(name), _TURN_TYPES):
            return name
    return ""


def read_request(body: dict[str, Any]) -> Request:
    turns = turns_field(body)
    fields = shaping_fields(body)
    call_numbers: dict[str, int] = {}
    messages = [
        _read_system(value, call_numbers)
        for name in _SYSTEM_FIELDS
        if (value := fields.pop(name, None))
    ]
    if "prompt" in fields or "promptVariables" in fields:
        messages += _read_stored_prompt(fields)
    messages += [_read_turn(item, call_numbers) for item in as_list(fields.pop(turns, None))]
    return Request(tuple(messages), canonical_settings(fields))


def _read_stored_prompt(fields: dict[str, Any]) -> list[Message]:
    """A template that the provider keeps is a system prompt, and its variables are a turn."""
    messages = []
    if isinstance(fields.get("prompt"), dict) and "id" in fields["prompt"]:
        template = pruned(fields.pop("prompt"))
        variables = template.pop("variables", None)
        messages.append(Message("system", dump_json(template)))
    else:
        variables = fields.pop("promptVariables", None)
    if variables:
        messages.append(Message("user", dump_json(variables)))
    return messages


def _read_system(value: Any, call_numbers: dict[str, int]) -> Message:
    has_parts = isinstance(value, dict) and "parts" in value
    message = value if has_parts else {"content": value}
    return _read_message(message | {"role": "system"}, call_numbers)


def _read_turn(item: Any, call_numbers: dict[str, int]) -> Message:
    if not isinstance(item, dict):
        return Message("user", item if isinstance(item, str) else dump_json(item))
    if (
        len(item) == 2
        and type(role := item.get("role")) is str
        and type(item.get("content")) is str
    ):
        role = _ROLES.get(role) or sys.intern(role)
        return (_shared_message if role == "system" else Message)(role, item["content"])
    item = pruned(item)
    if item.get("type") == "message":
        item = {name: item[name] for name in item.keys() - {"type", "id", "status"}}
    if "type" not in item and not _MESSAGE_KEYS.isdisjoint(item):
        return _read_message(item, call_numbers)
    # The Responses API lists calls, results and references beside the messages.
    if is_tool_traffic(item):
        role = "tool" if str(item.get("type")).endswith("output") else "assistant"
        results = map(text_of, map(pruned, as_list(item.get("output"))))
        parts = tuple((result, True) for result in results if result)
        return Message(role, "", (), (tool_item(item, call_numbers),), parts=parts)
    if "role" in item:
        return _read_message(item, call_numbers)
    if is_thought(item) or item.get("type") == "item_reference":
        return Message("assistant", dump_json(item))
    if item and "type" not in item and text_of(item) is None and _MEDIA_KEYS.isdisjoint(item):
        # The app's own JSON.
        return Message("user", dump_json(item), is_hollow=not holds_a_question(item))
    return _read_message({"content": item}, call_numbers)


def _read_message(message: dict[str, Any], call_numbers: dict[str, int]) -> Message:
    rest = dict(pruned(message))
    role = str(rest.pop("role", "user"))
    content = rest.pop("content" if "content" in rest else "parts", None)
    parts, media, tool_traffic, thoughts = [], [], [], []
    words = 0
    is_hollow = False
    for part in (each for each in map(pruned, as_list(content)) if each != {}):
        if (text := text_of(part)) is not None:
            parts.append((text, False))
            words += len(text.split())
        elif is_tool_traffic(part):
            tool_traffic.append(tool_item(part, call_numbers))
            results = map(text_of, map(pruned, as_list(part.get("content"))))
            parts += [(result, True) for result in results if result]
        elif is_thought(part):
            thoughts.append(part)
        else:
            media.append(digest([words, part]))
            is_hollow = is_hollow or is_hollow_part(part)
    for name in _TOOL_FIELDS:
        for item in as_list(rest.pop(name, None)):
            call = item if isinstance(item, dict) else {name: item}
            tool_traffic.append(tool_item(call, call_numbers))
    extra = dump_json([rest, thoughts]) if rest or thoughts else ""
    text = "\n".join(text for text, is_result in parts if not is_result)
    role = _ROLES.get(role, role)
    return Message(role, text, tuple(media), tuple(tool_traffic), extra, tuple(parts), is_hollow)
