"""Response bodies of OpenAI, Anthropic, Gemini and Bedrock, and what gateways keep of them."""

from typing import Any

from cachelint.request.canonical import Answer
from cachelint.request.content import (
    as_list,
    is_thought,
    is_tool_traffic,
    pruned,
    text_of,
    tool_item,
)
from cachelint.request.embedded_json import dump_json
from cachelint.request.settings import is_empty
from cachelint.request.usage import token_counts

_CUT_OFF = frozenset(
    {"length", "content_filter", "max_tokens", "model_context_window_exceeded", "incomplete"}
    | {"safety", "recitation", "guardrail_intervened", "content_filtered"}
)
_ENDINGS = ("finish_reason", "finishReason", "stop_reason", "stopReason", "status")
# A model can be asked for JSON with an `error` key of its own. queries/tally.sql has these too.
_ERROR_KEYS = frozenset(
    {"error", "type", "id", "request_id", "status", "code", "message", "object"}
)
_BLOCK_TYPES = ("text", "message", "tool_call", "tool_use", "function_call", "reasoning", "thought")


def is_cut_off(reason: Any) -> bool:
    return isinstance(reason, str) and reason.lower() in _CUT_OFF


def read_answer(body: Any) -> Answer | None:
    """`None` if this is no envelope, but JSON that the model wrote."""
    if isinstance(body, list):
        return _from_choices({}, _choices_in_list(body))
    if not isinstance(body, dict):
        return None
    if answer := _from_choices(body, _choices(body)):
        return answer
    feedback = body.get("promptFeedback") or body.get("prompt_feedback")
    is_error = not is_empty(body.get("error")) and (
        body.get("object") == "response" or pruned(body).keys() <= _ERROR_KEYS
    )
    if feedback or is_error:
        return Answer((), error=dump_json(feedback or body["error"]), response_id=_id(body))
    return None


def _choices(body: dict[str, Any]) -> list[Any]:
    if choices := body.get("choices") or body.get("candidates"):
        return as_list(choices)
    output = body.get("output")
    if isinstance(output, dict) and "message" in output:
        return [output]
    if isinstance(output, list) and body.get("object") == "response":
        return [] if body.get("error") else [{"content": output}]
    if body.get("role") in ("assistant", "model") or body.get("type") == "message":
        return [{"message": body}]
    return _choices_in_list(output) if isinstance(output, list) else []


def _choices_in_list(items: list[Any]) -> list[Any]:
    if not items or not all(isinstance(item, dict) for item in items):
        return []
    if all(item.get("role") in ("assistant", "model") and not item.get("type") for item in items):
        return [item | {"message": item} for item in items]
    return [{"content": items}] if items[0].get("type") in _BLOCK_TYPES else []


def _from_choices(body: dict[str, Any], choices: list[Any]) -> Answer | None:
    texts: list[str] = []
    calls: list[str] = []
    cut_off = any(is_cut_off(body[name]) for name in _ENDINGS if name in body)
    for choice in choices:
        if not isinstance(choice, dict):
            return None
        ending = choice.get("finish_reason") or choice.get("finishReason")
        message = choice.get("message") or choice.get("content") or choice.get("text")
        if message is None and ending is None and choice.keys().isdisjoint(("message", "text")):
            return None
        texts.append("".join(_read_content(message, calls)))
        cut_off = cut_off or is_cut_off(ending)
    if not texts:
        return None
    input_tokens, output_tokens = token_counts(body)
    return Answer(tuple(texts), tuple(calls), "", cut_off, output_tokens, _id(body), input_tokens)


def _read_content(content: Any, calls: list[str]) -> list[str]:
    """The texts in a message, a list of blocks or one block. Tool calls are added to `calls`."""
    if isinstance(content, str):
        return [content]
    if not isinstance(content, dict):
        return [text for part in as_list(content) for text in _read_part(part, calls)]
    for call in as_list(content.get("tool_calls") or content.get("function_call")):
        calls.append(tool_item(call, {}) if isinstance(call, dict) else dump_json(call))
    inner = content.get("content") or content.get("parts") or content.get("refusal")
    return _read_content(inner if isinstance(inner, str) else as_list(inner), calls)


def _read_part(part: Any, calls: list[str]) -> list[str]:
    part = pruned(part)
    if not isinstance(part, dict):
        return [part if isinstance(part, str) else dump_json(part)]
    if is_thought(part):
        return []
    if is_tool_traffic(part):
        calls.append(tool_item(part, {}))
        return []
    if part.get("type") == "message" or "role" in part:
        return _read_content(part, calls)
    text = part.get("text", part.get("refusal", text_of(part)))
    return [text if isinstance(text, str) else dump_json(part)]


def _id(body: dict[str, Any]) -> str | None:
    found = body.get("id") or body.get("responseId") or body.get("response_id")
    return found if isinstance(found, str) else None
