"""Whether a request was logged whole. Only then can it be called the same as another."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from cachelint.request.canonical import Message, Request
from cachelint.request.embedded_json import dump_json, split_json
from cachelint.request.marks import has_cut_mark, is_placeholder, is_removal_note
from cachelint.request.settings import HARMLESS_FIELDS

_LOST_BYTES = re.compile(r"\ufffd|\\u[fF]{3}[dD]")
_REMOVED_MEDIA = re.compile(
    r'base64,(?:[\[<("]|[\w+/=]*(?:\.\.\.|…|\\u2026))'
    r'|"(?:url|image_url|data|file_data|bytes)": ?"(?:[\[<(*"]|(?i:redacted))'
)
_CUT_FLAG = re.compile(r"truncated|redacted|omitted", re.IGNORECASE)

_JSON_START = re.compile(r"""\s*(?:b?['"])?(?:\{\s*(?:\\*["']|\Z)|\[\s*(?:\{|\\*["']|\Z))""")
_ENVELOPE_KEY = re.compile(r"""["'](?:messages|role|content|contents|parts)\\*["']\s*:""")
# Node's console writes these for whatever is nested too deep.
_FOLDED_OBJECT = re.compile(r"\b(?:messages|contents?|input): (?:\[ )?\[(?:Object|Array)\]")
_OBJECT_REPR = re.compile(r"""\w\((?:role|content)=['"]""")

_QUESTION_KEY = re.compile(r"text|quer|question|content|message|input|prompt|^(?:q|user)$", re.I)
_NOT_QUESTION_KEYS = (HARMLESS_FIELDS - {"user"}) | {
    *("model", "system", "instructions", "systemInstruction", "system_instruction"),
    *("tools", "functions", "toolConfig", "response_format", "stop", "headers"),
    *("error", "reason", "note", "warning"),
}


def holds_nothing(request: Request) -> bool:
    """Every turn is blank or a placeholder."""
    turns = [each for each in request.messages if each.role != "system"] or request.messages
    for turn in reversed(turns):
        if turn.media or turn.tool_traffic or not is_placeholder(turn.sent_text):
            return False
    return True


def lost_a_part(request: Request, body: str) -> bool:
    """Is there a sign, in a body that could be read, that something was taken out of it?"""
    has_question = False
    for message in request.messages:
        if message.role == "system":
            if _system_text_is_cut(message.sent_text):
                return True
            continue
        if _turn_is_cut(message, body, is_alone=len(request.messages) == 1):
            return True
        has_question = has_question or message.role != "assistant"
    return not has_question or _settings_are_cut(request.settings)


def is_broken_json(body: str) -> bool:
    """Of a body that does not parse: is it what is left of JSON, rather than plain text?"""
    if _JSON_START.match(body) or _ENVELOPE_KEY.search(body) or _FOLDED_OBJECT.search(body):
        return True
    if _OBJECT_REPR.search(body):
        return body.count("(") != body.count(")") or body.count("[") != body.count("]")
    # With its start cut off, it closes more than it opens.
    closes_more = body.count("}") + body.count("]") > body.count("{") + body.count("[")
    return closes_more and body.rstrip(' \n"').endswith(("}", "]"))


def holds_a_question(value: Any) -> bool:
    """Of JSON in no provider's shape: does it hold someone's text, and no placeholder for one?"""
    if isinstance(value, dict) and _has_cut_flag(value):
        return False
    found = False
    for name, text in _strings(value, ""):
        is_question = _QUESTION_KEY.search(name) is not None
        if is_placeholder(text):
            if is_question or is_removal_note(text):
                return False
        elif is_question or " " in text or not text.isascii():
            found = True
    return found


def is_hollow_part(part: Any) -> bool:
    """Of a part that is no text: does it hold nothing but its type, or a logger's flag?"""
    if not isinstance(part, dict):
        return not isinstance(part, list)
    return _has_cut_flag(part) or not any(name != "type" for name, _ in _strings(part, ""))


def _text_is_cut(text: str) -> bool:
    if not text:
        return False
    is_open_json = text[0] in "{[" and text.startswith(('{"', "[{")) and _ends_open(text)
    return is_open_json or "\ufffd" in text or has_cut_mark(text) or is_removal_note(text)


def _ends_open(text: str) -> bool:
    """Of a text that starts as JSON: is that JSON never closed?"""
    if text.count("{") + text.count("[") <= text.count("}") + text.count("]"):
        return False
    prose, _ = split_json(text)
    return prose[0] != ""


@lru_cache(maxsize=1024)
def _system_text_is_cut(text: str) -> bool:
    return _text_is_cut(text) or (bool(text.strip()) and is_placeholder(text))


def _turn_is_cut(message: Message, body: str, is_alone: bool) -> bool:
    text = message.sent_text
    if message.is_hollow or _text_is_cut(text):
        return True
    if message.media and (_REMOVED_MEDIA.search(body) or _LOST_BYTES.search(body)):
        return True
    if message.tool_traffic or message.extra:
        results = [text for text, is_result in message.parts if is_result]
        return any(map(_text_is_cut, (*results, *message.tool_traffic, message.extra)))
    # In a chat, "None" or "?" may be a reply. A blank or a note in brackets is not.
    may_be_meant = is_alone or message.media or message.role != "user" or text[:1].isalnum()
    return not may_be_meant and text != "?" and is_placeholder(text)


def _settings_are_cut(settings: dict[str, Any]) -> bool:
    for name, value in settings.items():
        if value is True and _CUT_FLAG.search(name):
            return True
        if type(value) is str and _repeated_text_is_cut(value):
            return True
        if type(value) in (dict, list) and _repeated_text_is_cut(dump_json(value)):
            return True
    return False


_repeated_text_is_cut = lru_cache(maxsize=1024)(_text_is_cut)


def _has_cut_flag(fields: dict[str, Any]) -> bool:
    return any(value and _CUT_FLAG.search(name) for name, value in fields.items())


def _strings(value: Any, name: str) -> Iterator[tuple[str, str]]:
    """Each string that may be a question, with the key that it stands under."""
    if isinstance(value, str):
        yield name, value
    elif isinstance(value, list):
        for item in value:
            yield from _strings(item, name)
    elif isinstance(value, dict):
        for key, member in value.items():
            if key not in _NOT_QUESTION_KEYS:
                yield from _strings(member, key)
