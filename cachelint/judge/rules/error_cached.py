import re

from cachelint.judge.pairs import Pairs
from cachelint.judge.rule import Rule, RuleResult, Topic
from cachelint.judge.rules._wording import asks_to_reword
from cachelint.request.canonical import Answer, Request
from cachelint.request.decoding import load
from cachelint.request.doubts import hints_at_a_failure, reads_as_a_notice, shares_a_word
from cachelint.request.embedded_json import dump_json
from cachelint.request.failures import (
    is_bare_error,
    is_error_object,
    is_web_page,
    may_be_a_servers_note,
    reads_as_a_failure,
)
from cachelint.request.output_format import output_format
from cachelint.request.status_codes import failed_status

_LONGEST_NOTE = 300
_LONGEST_STATUS = 2_000
_MESSAGE_KEY = re.compile(r'(?:msg|message|text|desc|description|info)"', re.IGNORECASE)
_ABOUT_LABELS = re.compile(
    r"classif|label|categor|severity|level|enum|one of|one word|pick|choose", re.IGNORECASE
)
_ERROR_IN_A_LIST = re.compile(
    r"""(?:\w["'`]?(?:, ?(?:or )?| or | ?[|/] ?)|[:(\[] ?)["'`]?error["'`]?"""
    r"(?:, ?\S+(?:,| or )| or | ?[|/])"  # With more choices after it.
    r"""|\w["'`]?(?:, ?(?:or )?| or | ?[|/] ?)["'`]?error["'`]?(?:[.)\]\n]|\Z)"""  # The last one.
    r"""|^ *[-*] ["'`]?error["'`]?(?::|$)""",
    re.IGNORECASE | re.MULTILINE,
)
_ABOUT_ERRORS = re.compile(r"error|exception|traceback|\b[45]\d\d\b|raise|throw", re.IGNORECASE)
_ABOUT_CODE = re.compile(r"```|\b(?:prints?|outputs?|terminal|console|interpreter)\b", re.I)
_ABOUT_FAILING = re.compile(
    r"error|fail|apolog|sorry|wrong|outage|unavailable|maintenance|not found|\b[45]\d\d\b", re.I
)
_ABOUT_PAGES = re.compile(r"html|page|site|web|css|mail|markup|<\w+>", re.IGNORECASE)
_WRITES = re.compile(
    r"\b(?:write|draft|compose|generate|create|make|build|design|suggest|give|show|example|say"
    r"|repeat|wording|copy|banner|html|json)\b",
    re.IGNORECASE,
)


def _asked_for_such_text(request: Request) -> bool:
    """An error message or page may be the very thing to write or to translate."""
    question = request.question
    is_to_write = _ABOUT_FAILING.search(question) and _WRITES.search(question)
    return bool(is_to_write or asks_to_reword(request))


def _is_about_errors(request: Request) -> bool:
    """Then a bare error message may be what some code prints."""
    return bool(_ABOUT_ERRORS.search(request.question) or _ABOUT_CODE.search(request.prompt_text))


def _is_wrapped_error(text: str) -> bool:
    """A provider's error object, which the app passed on as the model's text."""
    if not text.startswith("{") or '"error"' not in text:
        return False
    value = load(text)
    return (
        isinstance(value, dict)
        and value.keys() <= {"error", "type", "request_id"}
        and isinstance(value.get("error"), dict)
        and is_error_object(value)
    )


def _may_be_a_failure(answer: Answer) -> bool:
    return reads_as_a_failure(answer.text) or _is_wrapped_error(answer.text)


def _is_a_failure(hit: Request, origin: Request | None, answer: Answer | None) -> bool:
    # It was written for the origin.
    request = origin or hit
    if answer is None or _asked_for_such_text(request):
        return False
    if is_bare_error(answer.text):
        return not _is_about_errors(request)
    if _is_wrapped_error(answer.text):
        return '"error"' not in request.prompt_text and "response_format" not in request.settings
    return True


def _is_a_note(text: str) -> bool:
    value = load(text) if text.startswith("{") and len(text) <= _LONGEST_NOTE else None
    return isinstance(value, dict) and may_be_a_servers_note(value)


def _has_a_failed_status(text: str) -> bool:
    is_short_json = text.startswith("{") and len(text) <= _LONGEST_STATUS
    value = load(text) if is_short_json and _MESSAGE_KEY.search(text) else None
    return isinstance(value, dict) and failed_status(value) is not None


def _is_an_offered_label(answer: Answer, request: Request) -> bool:
    """The word `error` alone, from a classifier that was given it as a choice."""
    label = answer.text.strip()
    if label.lower() != "error":
        return False
    choices = request.prompt_text + dump_json(output_format(request.settings).schema)
    if not _ABOUT_LABELS.search(choices):
        return False
    # An app's own failure would hardly have the very capitals of the list.
    return any(label in found[0] for found in _ERROR_IN_A_LIST.finditer(choices))


def _has_signs_of_failure(answer: Answer) -> bool:
    checks = (hints_at_a_failure, reads_as_a_notice, is_web_page, _is_a_note, _has_a_failed_status)
    return any(has_sign(answer.text) for has_sign in checks)


def _asks_for_json(request: Request) -> bool:
    return output_format(request.settings).is_json or "json" in request.prompt_text.lower()


def _is_doubtful(hit: Request, origin: Request | None, answer: Answer | None) -> bool:
    if answer is None:
        return False
    if is_web_page(answer.text):
        return not _ABOUT_PAGES.search(hit.prompt_text)
    if _has_a_failed_status(answer.text) and not _asks_for_json(hit):
        return True
    if _asked_for_such_text(hit) or _is_about_errors(hit) or _is_an_offered_label(answer, hit):
        return False
    if hints_at_a_failure(answer.text):
        return True
    if answer.text.startswith("{") and _asks_for_json(hit):
        return False
    return not shares_a_word(answer.text, hit.whole_text)


def _may_be_the_models_json(hit: Request, origin: Request | None, answer: Answer | None) -> bool:
    """A bare `{"error": "no date found"}` is an answer if the request describes such a field."""
    if answer is None or answer.texts or answer.response_id:
        return False
    value = load(answer.error)
    names = value.keys() if isinstance(value, dict) else ["error"]
    described = hit.prompt_text + dump_json(output_format(hit.settings).schema)
    return all(f'"{name}"' in described for name in names)


def check(pairs: Pairs) -> RuleResult:
    has_error = pairs.where_answer(lambda answer: answer.error)
    may_be_meant = pairs.where_served(_may_be_the_models_json, has_error)
    failed = pairs.where_served(_is_a_failure, pairs.where_answer(_may_be_a_failure))
    has_signs = pairs.where_answer(_has_signs_of_failure)
    return RuleResult(
        wrong=(has_error & ~may_be_meant) | failed,
        unsure=may_be_meant | pairs.where_served(_is_doubtful, has_signs),
    )


RULE = Rule(
    id="error-cached",
    topic=Topic.UNFIT,
    summary="An error was stored and served as an answer.",
    fix="Store only successful responses.",
    check=check,
)
