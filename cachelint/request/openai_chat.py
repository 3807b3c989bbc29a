"""OpenAI chat completions. Whatever is not understood is kept, so that it is still compared."""

from typing import Any

from cachelint.request.canonical import Answer, Message, Request, digest
from cachelint.request.embedded_json import dump_json
from cachelint.request.settings import HARMLESS_FIELDS, canonical_settings, is_empty
from cachelint.request.text import normalise

_CALL_ID_FIELDS = ("id", "tool_call_id", "tool_use_id")
_TOOL_PART_TYPES = ("tool_use", "tool_result")
_TOOL_FIELDS = ("tool_calls", "function_call", "tool_call_id")


def read_request(body: dict[str, Any]) -> Request | None:
    messages = body.get("messages")
    if not isinstance(messages, list) or not all(isinstance(item, dict) for item in messages):
        return None
    call_numbers: dict[str, int] = {}
    return Request(
        tuple([_read_message(message, call_numbers) for message in messages]),
        canonical_settings({name: value for name, value in body.items() if name != "messages"}),
    )


def _read_message(message: dict[str, Any], call_numbers: dict[str, int]) -> Message:
    role = str(message.get("role")).replace("developer", "system")
    content = message.get("content")
    if len(message) == 2 and isinstance(content, str) and "role" in message:
        return Message(role, content)

    texts, media, tool_traffic = [], [], []
    for place, part in enumerate(_parts(content)):
        if (text := _text_of(part)) is not None:
            texts.append(text)
        elif isinstance(part, dict) and part.get("type") in _TOOL_PART_TYPES:
            tool_traffic.append(_tool_item(part, call_numbers))
        else:
            media.append(digest([place, _without_hints(part)]))
    rest = {
        name: value
        for name, value in _without_hints(message).items()
        if name not in ("role", "content") and not is_empty(value)
    }
    for name in _TOOL_FIELDS:
        for item in _parts(rest.pop(name, None)):
            tool_traffic.append(
                _tool_item(item if isinstance(item, dict) else {name: item}, call_numbers)
            )
    extra = dump_json(rest) if rest else ""
    return Message(role, "\n".join(texts), tuple(media), tuple(tool_traffic), extra)


def _parts(content: Any) -> list[Any]:
    if content is None:
        return []
    return content if isinstance(content, list) else [content]


def _without_hints(part: Any) -> Any:
    if not isinstance(part, dict):
        return part
    return {name: value for name, value in part.items() if name not in HARMLESS_FIELDS}


def _text_of(part: Any) -> str | None:
    if isinstance(part, dict) and _without_hints(part).keys() == {"type", "text"}:
        part = part["text"]
    return part if isinstance(part, str) else None


def _tool_item(item: dict[str, Any], call_numbers: dict[str, int]) -> str:
    """Ids are random, but which result belongs to which call is not."""
    item = _without_hints(item)
    for name in _CALL_ID_FIELDS:
        if name in item:
            item[name] = call_numbers.setdefault(str(item[name]), len(call_numbers))
    function = item.get("function")
    if isinstance(function, dict) and isinstance(function.get("arguments"), str):
        item["function"] = function | {"arguments": normalise(function["arguments"])}
    return dump_json(item)


def read_answer(body: dict[str, Any]) -> Answer | None:
    response_id = body["id"] if isinstance(body.get("id"), str) else None
    choices = body.get("choices")
    if not isinstance(choices, list) or not choices:
        if is_empty(body.get("error")):
            return None
        return Answer((), error=dump_json(body["error"]), response_id=response_id)

    texts, tool_calls, cut_off = [], [], False
    for choice in choices:
        if not isinstance(choice, dict) or not isinstance(message := choice.get("message"), dict):
            return None
        content = message.get("content") or message.get("refusal") or ""
        if not isinstance(content, str):
            content = "\n".join(_text_of(part) or dump_json(part) for part in _parts(content))
        texts.append(content)
        for call in _parts(message.get("tool_calls") or message.get("function_call")):
            tool_calls.append(_tool_item(call, {}) if isinstance(call, dict) else dump_json(call))
        cut_off |= choice.get("finish_reason") in ("length", "content_filter")
    usage = body.get("usage")
    tokens = usage.get("completion_tokens") if isinstance(usage, dict) else None
    return Answer(
        tuple(texts),
        tuple(tool_calls),
        "",
        cut_off,
        tokens if isinstance(tokens, int) else None,
        response_id,
    )
