"""Response bodies of the providers' APIs, and what gateways keep of them."""

from typing import Any

from cachelint.request.canonical import Answer, digest
from cachelint.request.content import as_list, is_thought, pruned, text_of
from cachelint.request.embedded_json import dump_json
from cachelint.request.endings import NO_END, REFUSAL, odd_ending
from cachelint.request.failures import is_error_object
from cachelint.request.status_codes import failed_status, failure_beside_an_answer
from cachelint.request.tool_calls import read_tool_call
from cachelint.request.usage import token_counts

_STOP_FIELDS = (
    *("finish_reason", "finishReason", "stop_reason", "stopReason"),
    *("done_reason", "completionReason"),
)
_ENDINGS = (*_STOP_FIELDS, "status")
_TEXT_FIELDS = (
    *("message", "response", "text", "content", "answer", "output"),
    *("completion", "generation", "generated_text", "outputText"),
)
_BLOCK_TYPES = ("text", "message", "tool_call", "tool_use", "function_call", "reasoning", "thought")


def read_answer(body: Any) -> Answer | None:
    """`None` if this is no envelope, but JSON that the model wrote."""
    if isinstance(body, list):
        if len(body) == 1 and isinstance(body[0], dict) and body[0].get("error"):
            return read_answer(body[0])
        return _from_choices({}, _choices_in_list(body)) or _from_other_envelope(body)
    if not isinstance(body, dict):
        return None
    if answer := _from_choices(body, _choices(body)):
        return answer
    if feedback := body.get("promptFeedback") or body.get("prompt_feedback"):
        return Answer((), error=dump_json(feedback), response_id=_id(body))
    if is_error_object(body) or (body.get("error") and body.get("object") == "response"):
        return Answer((), error=dump_json(body.get("error") or body), response_id=_id(body))
    if (status := failed_status(body)) and status.is_certain:
        return Answer((), error=dump_json(status.fields), response_id=_id(body))
    if _has_no_choices(body):
        return Answer((), response_id=_id(body))
    return _from_other_envelope(body)


def _from_other_envelope(body: Any) -> Answer | None:
    """Any other server's response is known by a text beside a word on why it stopped."""
    if isinstance(body, list):
        return _from_other_envelope(body[0]) if len(body) == 1 else None
    if not isinstance(body, dict):
        return None
    held = next((body[name] for name in _TEXT_FIELDS if name in body), None)
    if held is None:
        listed = body.get("results") or body.get("outputs") or body.get("generations")
        return _from_other_envelope(listed)
    details = body.get("details")
    stops = details | body if isinstance(details, dict) else body
    # Ollama's. A model's own JSON may have a `done` too, but hardly beside `model`.
    says_if_done = "done" in body and "model" in body
    if not (says_if_done or any(name in stops for name in _STOP_FIELDS)):
        return None
    is_message = isinstance(held, dict) and "role" in held
    has_calls = any(value and "call" in name.lower() for name, value in body.items())
    if has_calls or not (isinstance(held, str) or is_message):
        return None  # Its text would be only a part of the answer.
    answer = _from_choices(stops, [{"message": held}])
    if answer and body.get("done") is False:
        return answer._replace(ending=answer.ending or NO_END)
    return answer


def _has_no_choices(body: dict[str, Any]) -> bool:
    if body.get("object") == "chat.completion" or "usageMetadata" in body:
        return not (body.get("choices") or body.get("candidates"))
    # The model's own JSON may have such a key too, beside others of its own.
    is_envelope = len(body) == 1 or not body.keys().isdisjoint(("id", "usage", "model"))
    return is_envelope and any(
        body.get(name, 0) in ([], None) for name in ("choices", "candidates")
    )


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
    content = _Content()
    error = body.get("error") or failure_beside_an_answer(body)
    ending = _stated_ending(body)
    for choice in choices:
        if not isinstance(choice, dict) or ("delta" in choice and not choice.get("message")):
            return None
        reason = choice.get("finish_reason") or choice.get("finishReason")
        message = choice.get("message") or choice.get("content") or choice.get("text")
        if (
            choice
            and message is None
            and reason is None
            and choice.keys().isdisjoint(("message", "text"))
        ):
            return None
        texts.append("".join(content.read(message)))
        ending = ending or odd_ending(reason)
        error = error or choice.get("error")
    if not texts:
        return None
    input_tokens, output_tokens = token_counts(body)
    return Answer(
        tuple(texts),
        tuple(content.calls),
        dump_json(error) if error else "",
        tuple(content.others),
        ending or (REFUSAL if content.refused else ""),
        output_tokens,
        _id(body),
        input_tokens,
    )


def _stated_ending(body: dict[str, Any]) -> str:
    if isinstance(details := body.get("incomplete_details"), dict) and details.get("reason"):
        return odd_ending(details["reason"])
    for name in _ENDINGS:
        if name in body and isinstance(body[name], str) and (ending := odd_ending(body[name])):
            return ending
    return ""


class _Content:
    """Gives the texts of a message, and keeps what else it holds."""

    __slots__ = ("calls", "others", "refused")

    def __init__(self) -> None:
        self.calls: list[str] = []
        self.others: list[str] = []
        self.refused = False

    def read(self, content: Any) -> list[str]:
        """`content` is a message, a list of blocks or a text."""
        if isinstance(content, str):
            return [content]
        if not isinstance(content, dict):
            return [text for part in as_list(content) for text in self._read_part(part)]
        for call in as_list(content.get("tool_calls") or content.get("function_call")):
            self.calls.append(read_tool_call({"tool_call": call}) or dump_json(call))
        if images := content.get("images"):
            self.others.append(digest(images))
        inner = content.get("content") or content.get("parts")
        if refusal := content.get("refusal"):
            self.refused = True
            inner = inner or refusal
        if not inner and isinstance(audio := content.get("audio"), dict):
            self.others.append(digest(audio.get("data")))
            inner = audio.get("transcript")
        return self.read(inner if isinstance(inner, str) else as_list(inner))

    def _read_part(self, part: Any) -> list[str]:
        part = pruned(part)
        if not isinstance(part, dict):
            return [part if isinstance(part, str) else dump_json(part)]
        if is_thought(part) or not part:
            return []
        if call := read_tool_call(part):
            self.calls.append(call)
            return []
        if part.get("type") == "message" or "role" in part:
            return self.read(part)
        self.refused |= "refusal" in part
        text = part.get("text", part.get("refusal", text_of(part)))
        if isinstance(text, str):
            return [text]
        self.others.append(digest(part))
        return []


def _id(body: dict[str, Any]) -> str | None:
    found = body.get("id") or body.get("responseId") or body.get("response_id")
    return found if isinstance(found, str) else None
