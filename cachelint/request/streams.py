"""A streamed answer, put back together."""

import re
from collections import defaultdict
from typing import Any

import orjson

from cachelint.request.answers import is_cut_off, read_answer
from cachelint.request.canonical import Answer
from cachelint.request.content import as_list
from cachelint.request.embedded_json import dump_json
from cachelint.request.text import normalise
from cachelint.request.usage import token_counts

STREAM_START = re.compile(r"\s*(?:data: ?\{|event: ?\w|:.*\n\s*(?:data|event):|\{.*\}\s*\n\s*\{)")
_EVENT = re.compile(r"^(?:data:)?[ \t]*(\{.*\})[ \t\r]*$", re.MULTILINE)
_EVENT_TYPES = ("message_", "content_block_", "response.")
_EVENT_KEYS = frozenset({"choices", "candidates", "messageStart", "contentBlockDelta"})


def events_in(text: str) -> list[Any]:
    """Of server-sent events, or of one chunk a line."""
    return list(map(orjson.loads, _EVENT.findall(text)))


def read_stream(events: list[Any]) -> Answer | None:
    if not all(isinstance(event, dict) for event in events) or not any(
        not _EVENT_KEYS.isdisjoint(event) or str(event.get("type")).startswith(_EVENT_TYPES)
        for event in events[:3]
    ):
        return None
    stream = _Stream()
    for event in events:
        if event.get("type") in ("response.completed", "response.incomplete", "response.failed"):
            return read_answer(event.get("response"))
        stream.add(event)
    return stream.answer()


def _at(value: Any, *path: str) -> Any:
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return value


def _text(*candidates: Any) -> str:
    return next((each for each in candidates if isinstance(each, str)), "")


class _Stream:
    def __init__(self) -> None:
        self._texts: defaultdict[str, list[str]] = defaultdict(list)
        self._names: defaultdict[str, str] = defaultdict(str)
        self._arguments: defaultdict[str, list[str]] = defaultdict(list)
        self._whole_calls: list[str] = []
        self._id = self._error = ""
        self._cut_off = False
        self._input_tokens: int | None = None
        self._output_tokens: int | None = None

    def add(self, event: dict[str, Any]) -> None:
        self._add_usage(event)
        self._id = self._id or _text(
            event.get("id"),
            event.get("responseId"),
            _at(event, "message", "id"),
            _at(event, "response", "id"),
        )
        if event.get("error"):
            self._error = dump_json(event["error"])
        elif event.get("choices"):
            for choice in as_list(event["choices"]):
                self._add_choice(choice)
        elif event.get("candidates") and (piece := read_answer(event)):
            for index, text in enumerate(piece.texts):
                self._texts[str(index)].append(text)
            self._whole_calls += piece.tool_calls
            self._cut_off |= piece.cut_off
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
        index = str(_at(choice, "index") or 0)
        delta = _at(choice, "delta") or _at(choice, "message")
        self._texts[index].append(
            _text(_at(delta, "content"), _at(delta, "refusal"), _at(choice, "text"))
        )
        for call in as_list(_at(delta, "tool_calls")):
            place = f"{index} {_at(call, 'index')}"
            self._names[place] += _text(_at(call, "function", "name"))
            self._arguments[place].append(_text(_at(call, "function", "arguments")))
        self._cut_off |= is_cut_off(_at(choice, "finish_reason"))

    def _add_block(self, event: dict[str, Any]) -> None:
        """An event of Anthropic, Bedrock or the Responses API."""
        block = event.get("contentBlockDelta") or event.get("contentBlockStart") or event
        place = str(_at(block, "index") or _at(block, "contentBlockIndex") or 0)
        delta = _at(block, "delta")
        is_text = event.get("type") == "response.output_text.delta"
        self._texts["0"].append(_text(_at(delta, "text"), is_text and delta))
        if name := _text(
            _at(block, "content_block", "name"), _at(block, "start", "toolUse", "name")
        ):
            self._names[place] = name
        self._arguments[place].append(
            _text(_at(delta, "partial_json"), _at(delta, "toolUse", "input"))
        )
        ending = _at(delta, "stop_reason") or _at(event, "messageStop", "stopReason")
        self._cut_off |= is_cut_off(ending)

    def answer(self) -> Answer:
        # In the spelling of a chat completion, so that a streamed hit equals its origin.
        calls = [
            dump_json(
                {
                    "id": 0,
                    "type": "function",
                    "function": {
                        "name": name,
                        "arguments": normalise("".join(self._arguments[at])),
                    },
                }
            )
            for at, name in self._names.items()
        ]
        return Answer(
            tuple("".join(self._texts[index]) for index in sorted(self._texts)),
            (*calls, *self._whole_calls),
            self._error,
            self._cut_off,
            self._output_tokens,
            self._id or None,
            self._input_tokens,
        )
