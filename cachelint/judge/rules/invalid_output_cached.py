import json

from cachelint.judge.pairs import Pairs
from cachelint.judge.rule import Rule, RuleResult, Topic
from cachelint.request.canonical import Answer, Request
from cachelint.request.output_format import output_format
from cachelint.request.validity import Validity, validities


def _starts_json_and_breaks_off(text: str) -> bool:
    if not text.startswith("{"):
        return False
    try:
        json.JSONDecoder(strict=False).raw_decode(text)
    except (ValueError, RecursionError):
        return True
    return False


def _validities(request: Request, answer: Answer) -> list[Validity]:
    is_continued = request.messages[-1].role == "assistant"
    found = validities(output_format(request.settings), answer, is_continued)
    if found or is_continued or answer.ending:
        return found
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
    if request.settings.keys() <= {"model"}:
        return False
    asked = output_format(request.settings)
    return asked.is_json or asked.must_call or bool(asked.tools)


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
