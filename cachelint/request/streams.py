"""A streamed answer, put back together."""

import re
from collections import defaultdict
from typing import Any

import orjson

from cachelint.request.answers import read_answer
from cachelint.request.canonical import Answer
from cachelint.request.content import as_list, value_at
from cachelint.request.embedded_json import dump_json
from cachelint.request.endings import NO_END, REFUSAL, odd_ending
from cachelint.request.status_codes import failure_beside_an_answer
from cachelint.request.tool_calls import spell_tool_call
from cachelint.request.usage import token_counts

STREAM_START = re.compile(
    r"\s*(?:data: ?(?:\{|\[DONE|\Z)|event: ?(?:[\w.]*\s*\Z|[\w.]+\s*\nd)|:.*\n\s*(?:data|event):"
    r"|\{.*\}\s*\n\s*\{)"
)
_EVENT_TYPES = ("message_", "content_block_", "response.")
_EVENT_KEYS = frozenset({"messageStart", "contentBlockDelta"})
_PIECES = ("delta", "message", "text", "content", "finish_reason", "finishReason")
_LAST_EVENTS = ("response.completed", "response.incomplete", "response.failed")


def events_in(text: str) -> list[Any] | None:
    """Of server-sent events, or of one chunk a line. `None` if the logger cut one short."""
    events = []
    for line in text.split("\n"):
        payload = line.removeprefix("data:").strip()
        if payload.startswith("{"):
            try:
                events.append(orjson.loads(payload))
            except orjson.JSONDecodeError:
                return None
    return events


def read_stream(events: list[Any]) -> Answer | None:
    if not all(isinstance(event, dict) for event in events):
        return None
    if not any(map(_is_chunk, events[:3])):
        return read_answer(events[0]) if len(events) == 1 and _error_in(events[0]) else None
    stream = _Stream()
    for event in events:
        if event.get("type") in _LAST_EVENTS and (whole := read_answer(event.get("response"))):
            return whole
        stream.add(event)
    return stream.answer()


def _is_chunk(event: dict[str, Any]) -> bool:
    choices = as_list(event.get("choices") or event.get("candidates"))
    has_pieces = any(
        isinstance(choice, dict) and not choice.keys().isdisjoint(_PIECES) for choice in choices
    )
    return (
        has_pieces
        or _is_ollamas(event)
        or not _EVENT_KEYS.isdisjoint(event)
        or str(event.get("type")).startswith(_EVENT_TYPES)
    )


def _is_ollamas(event: dict[str, Any]) -> bool:
    return "done" in event and "model" in event


def _error_in(event: dict[str, Any]) -> Any:
    if event.get("error"):
        return event["error"]
    # Bedrock names the event after its exception.
    is_exception = any(name.endswith("Exception") and event[name] for name in event)
    is_error = event.get("type") in ("error", "response.failed") or event.get("object") == "error"
    return event if is_error or is_exception else failure_beside_an_answer(event)


def _text(*candidates: Any) -> str:
    return next((each for each in candidates if isinstance(each, str)), "")


class _Stream:
    def __init__(self) -> None:
        self._texts: defaultdict[str, list[str]] = defaultdict(list)
        self._names: defaultdict[str, str] = defaultdict(str)
        self._arguments: defaultdict[str, list[str]] = defaultdict(list)
        self._whole_calls: list[str] = []
        self._other_parts: list[str] = []
        self._id = self._error = self._ending = ""
        self._ended: set[str] = set()
        self._input_tokens: int | None = None
        self._output_tokens: int | None = None

    def add(self, event: dict[str, Any]) -> None:
        self._add_usage(event)
        self._id = self._id or _text(
            event.get("id"),
            event.get("responseId"),
            value_at(event, "message", "id"),
            value_at(event, "response", "id"),
        )
        if error := _error_in(event):
            self._error = dump_json(error)
        elif "choices" in event:
            for choice in as_list(event["choices"]):
                self._add_choice(choice)
        elif "candidates" in event:
            for candidate in as_list(event["candidates"]):
                self._add_candidate(candidate)
        elif _is_ollamas(event):
            self._add_piece("0", read_answer(event))
            self._end("0", event["done"] and (event.get("done_reason") or "stop"))
        else:
            self._add_block(event)

    def _add_usage(self, event: dict[str, Any]) -> None:
        """Counts are running totals, so the last one stands."""
        for holder in (event, event.get("message"), event.get("metadata")):
            if isinstance(holder, dict):
                input_tokens, output_tokens = token_counts(holder)
                self._input_tokens = input_tokens or self._input_tokens
                self._output_tokens = output_tokens or self._output_tokens

    def _add_choice(self, choice: Any) -> None:
        index = str(value_at(choice, "index") or 0)
        delta = value_at(choice, "delta") or value_at(choice, "message")
        self._texts[index].append(
            _text(value_at(delta, "content"), value_at(delta, "refusal"), value_at(choice, "text"))
        )
        self._texts[index].append(_text(value_at(delta, "audio", "transcript")))
        calls = value_at(delta, "tool_calls") or [{"function": value_at(delta, "function_call")}]
        for number, call in enumerate(as_list(calls)):
            if function := value_at(call, "function"):
                place = f"{index} {value_at(call, 'index') or number}"
                self._names[place] = self._names[place] or _text(value_at(function, "name"))
                self._arguments[place].append(_text(value_at(function, "arguments")))
        if value_at(delta, "refusal"):
            self._ending = REFUSAL
        # A whole completion in a list of one need not say how it ended.
        self._end(
            index, value_at(choice, "finish_reason") or (value_at(choice, "message") and "stop")
        )

    def _add_candidate(self, candidate: Any) -> None:
        index = str(value_at(candidate, "index") or 0)
        self._add_piece(index, read_answer({"candidates": [candidate]}))
        self._end(
            index, value_at(candidate, "finishReason") or value_at(candidate, "finish_reason")
        )

    def _add_piece(self, index: str, piece: Answer | None) -> None:
        if piece:
            self._texts[index].append(piece.text)
            self._whole_calls += piece.tool_calls
            self._other_parts += piece.other_parts

    def _end(self, index: str, reason: Any) -> None:
        if reason:
            self._ended.add(index)
            self._ending = self._ending or odd_ending(reason)

    def _add_block(self, event: dict[str, Any]) -> None:
        """An event of Anthropic, Bedrock or the Responses API."""
        block = event.get("contentBlockDelta") or event.get("contentBlockStart") or event
        place = str(value_at(block, "index") or value_at(block, "contentBlockIndex") or 0)
        delta = value_at(block, "delta")
        is_text = event.get("type") == "response.output_text.delta"
        self._texts["0"].append(_text(value_at(delta, "text"), is_text and delta))
        # The provider runs its own tools, such as `server_tool_use`, so they are no calls.
        is_call = value_at(block, "content_block", "type") in ("tool_use", None)
        name = _text(
            value_at(block, "content_block", "name"), value_at(block, "start", "toolUse", "name")
        )
        if name and is_call:
            self._names[place] = name
        self._arguments[place].append(
            _text(value_at(delta, "partial_json"), value_at(delta, "toolUse", "input"))
        )
        self._end(
            "0", value_at(delta, "stop_reason") or value_at(event, "messageStop", "stopReason")
        )
        if event.get("type") in ("message_stop", "response.completed"):
            self._ended.add("0")

    def answer(self) -> Answer:
        calls = [
            spell_tool_call(name, "".join(self._arguments[place]))
            for place, name in self._names.items()
        ]
        has_ended = self._ended.issuperset(self._texts)
        return Answer(
            tuple("".join(self._texts[index]) for index in sorted(self._texts)),
            (*calls, *self._whole_calls),
            self._error,
            tuple(self._other_parts),
            self._ending or ("" if has_ended else NO_END),
            self._output_tokens,
            self._id or None,
            self._input_tokens,
        )
