"""Whether an answer has the form that its request asked for."""

from typing import Any

import orjson

from cachelint.request.canonical import Answer
from cachelint.request.marks import has_cut_mark
from cachelint.request.output_format import OutputFormat
from cachelint.request.tool_calls import ToolCall

Validity = bool | None
"""`None` where the log cannot tell."""

# A server that fails to parse a model's call passes its markup on as text.
_UNPARSED_CALLS = ("<tool_call>", "[TOOL_CALLS]", "<|python_tag|>", "<function=")


def validities(asked: OutputFormat, answer: Answer, is_continued: bool = False) -> list[Validity]:
    """One for each tool call or JSON text. `is_continued`: the request gave the answer's start."""
    if answer.error or answer.ending or answer.is_empty or answer.partial:
        return []  # It has another fault, which comes first.
    if answer.tool_calls:
        return [_call_is_valid(ToolCall.of(call), asked) for call in answer.tool_calls]
    if asked.must_call and not answer.other_parts:
        # Some logs keep a call's arguments as the answer's text.
        return [None if answer.text.startswith(("{", "[")) else False]
    if asked.tools and answer.text.lstrip().startswith(_UNPARSED_CALLS):
        return [None]
    if asked.is_json and not is_continued:
        return [_json_is_valid(text, asked.schema) for text in answer.texts]
    return []


def _json_is_valid(text: str, schema: Any) -> Validity:
    try:
        value = orjson.loads(text)
    except orjson.JSONDecodeError:
        return None if has_cut_mark(text) else False
    if schema is None:
        return True
    from cachelint.request.schemas import fits  # Slow to import.

    fit = fits(value, schema)
    return None if fit is False and has_cut_mark(text) else fit


def _call_is_valid(call: ToolCall, asked: OutputFormat) -> Validity:
    if asked.tools and call.name not in asked.tools:
        return False
    if asked.may_call is not None and call.name not in asked.may_call:
        return False
    if call.arguments is None:
        return True
    if call.has_broken_arguments:
        return None if has_cut_mark(call.arguments) else False
    return _json_is_valid(call.arguments, asked.tools.get(call.name))
