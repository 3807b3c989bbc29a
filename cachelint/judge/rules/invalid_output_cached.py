import json
from typing import Any

import orjson

from cachelint.judge.pairs import Pairs
from cachelint.judge.rule import Rule, RuleResult, Topic
from cachelint.request.canonical import Answer, Request
from cachelint.request.marks import has_cut_mark
from cachelint.request.output_format import OutputFormat, output_format
from cachelint.request.tool_calls import ToolCall

Validity = bool | None
"""`None` where the log cannot tell."""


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


def _starts_json_and_breaks_off(text: str) -> bool:
    if not text.startswith("{"):
        return False
    try:
        json.JSONDecoder(strict=False).raw_decode(text)
    except (ValueError, RecursionError):
        return True
    return False


def _validities(request: Request, answer: Answer) -> list[Validity]:
    # Other rules speak for these.
    if answer.error or answer.ending or answer.is_empty or answer.partial:
        return []
    asked = output_format(request.settings)
    if answer.tool_calls:
        return [_call_is_valid(ToolCall.of(call), asked) for call in answer.tool_calls]
    if asked.must_call and not answer.other_parts:
        # Some logs keep a call's arguments as the answer's text.
        return [None if answer.text.startswith(("{", "[")) else False]
    if request.messages[-1].role == "assistant":  # The answer goes on from a start given to it.
        return []
    if asked.is_json:
        return [_json_is_valid(text, asked.schema) for text in answer.texts]
    # A prompt that speaks of JSON may be asking for it, or for a sketch of some.
    is_doubtful = _starts_json_and_breaks_off(answer.text) and "json" in request.prompt_text.lower()
    return [None] if is_doubtful else []


def _is_invalid(hit: Request, origin: Request | None, answer: Answer | None) -> bool:
    # An answer that suits its origin was sound, and the fault is in the key.
    return answer is not None and all(
        False in _validities(request, answer) for request in (hit, origin or hit)
    )


def _is_in_doubt(hit: Request, origin: Request | None, answer: Answer | None) -> bool:
    return answer is not None and None in _validities(hit, answer)


def _asks_for_a_format(request: Request) -> bool:
    asked = output_format(request.settings)
    return asked.is_json or asked.must_call


def check(pairs: Pairs) -> RuleResult:
    has_a_format = pairs.where_request(_asks_for_a_format) | pairs.where_answer(
        lambda answer: answer.tool_calls or _starts_json_and_breaks_off(answer.text)
    )
    return RuleResult(
        wrong=pairs.where_served(_is_invalid, has_a_format),
        unsure=pairs.where_served(_is_in_doubt, has_a_format),
    )


RULE = Rule(
    id="invalid-output-cached",
    topic=Topic.UNFIT,
    summary="Invalid JSON or an invalid tool call was stored and served, so every retry fails.",
    fix="Validate an answer before storing it.",
    check=check,
)
