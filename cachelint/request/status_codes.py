"""A failure in a provider's own envelope: a code that is no success, beside a message."""

import re
from typing import Any, NamedTuple

# Names are compared in lower case, without their underscores.
_CODE = re.compile(r"(?:status|err|error|ret|result|resp|response)?code|errno|ret|status")
_MESSAGE = re.compile(r"\w*(?:msg|message)|(?:status|err|error)(?:text|desc|description|info)")
_ENVELOPE = re.compile(r"\w*id|model|object|type|created\w*|\w*time\w*|usage|success|\w*status")
_RESULTS = ("data", "result", "output", "outputs", "reply", "choices")
# Not `metadata` itself, in which providers send back whatever the caller put there.
_STATUS_HOLDER = re.compile(r"\w*(?:resp|response|status|error|header|meta)|responsemetadata")

_NUMBER = re.compile(r"-?\d{1,18}")
_SUCCESS_NUMBER = re.compile(r"0+|20+|20\d")
_FAILURE_NAME = re.compile(r"error|fail|invalid|denied", re.IGNORECASE)
_SUCCESS_MESSAGE = re.compile(
    r"(?!.*(?:\bnot\b|n't|fail|error|[不未]))(?:.*\b(?:ok|done|succe|complete)|.*(?:成功|正常))",
    re.IGNORECASE,
)
_LEAST_CERTAIN_CODE = 400
"""Some servers write 1 for success, and a model's own JSON may number its states."""
_DEEPEST = 2


class FailedStatus(NamedTuple):
    fields: dict[str, Any]
    is_certain: bool


def failed_status(body: dict[str, Any]) -> FailedStatus | None:
    """Of a body that has no answer in any known place, and may be the model's own JSON."""
    if inner := _inner_status(body, _DEEPEST):
        return inner._replace(is_certain=inner.is_certain and not _holds_more(body, inner.fields))
    found = _read_status(body, "")
    if found is None:
        return None
    says_error = any(name.startswith("err") and _CODE.fullmatch(name) for name in map(_plain, body))
    if _holds_more(body, None):
        return found._replace(is_certain=False) if says_error else None
    lacks_its_result = any(name in body for name in _RESULTS)
    return found._replace(is_certain=says_error or (found.is_certain and lacks_its_result))


def failure_beside_an_answer(envelope: dict[str, Any]) -> dict[str, Any] | None:
    """A status that has a place of its own, such as `base_resp` or `header`."""
    found = _inner_status(envelope, _DEEPEST)
    return found.fields if found and found.is_certain else None


def _inner_status(fields: dict[str, Any], depth: int) -> FailedStatus | None:
    for name, value in fields.items():
        if type(value) is dict and name != "usage" and _STATUS_HOLDER.fullmatch(_plain(name)):
            if found := _read_status(value, _plain(name)):
                return found
            if depth > 1 and (found := _inner_status(value, depth - 1)):
                return found
    return None


def _read_status(fields: dict[str, Any], holder: str) -> FailedStatus | None:
    plain = {_plain(name): value for name, value in fields.items()}
    messages = (value for name, value in plain.items() if _MESSAGE.fullmatch(name))
    message = next(messages, plain.get("description") if holder else None)
    if not isinstance(message, str) or _SUCCESS_MESSAGE.match(message):
        return None
    # Beside a code, `status` tells how far a stream or a job has come.
    codes = (value for name, value in plain.items() if name != "status" and _CODE.fullmatch(name))
    code = next(codes, plain.get("status"))
    if type(code) not in (int, str) or code == "" or _SUCCESS_NUMBER.fullmatch(str(code)):
        return None
    if holder == "error" or _FAILURE_NAME.search(str(code)):
        return FailedStatus(fields, is_certain=True)
    if _NUMBER.fullmatch(number := str(code)):
        return FailedStatus(fields, is_certain=not 0 < int(number) < _LEAST_CERTAIN_CODE)
    return None


def _holds_more(fields: dict[str, Any], status: dict[str, Any] | None) -> bool:
    """Is there anything beside the status and what every envelope has?"""
    for name, value in fields.items():
        if value is status or not value:
            continue
        if any(each.fullmatch(_plain(name)) for each in (_CODE, _MESSAGE, _ENVELOPE)):
            continue
        if not isinstance(value, dict) or _holds_more(value, status):
            return True
    return False


def _plain(name: str) -> str:
    return name.lower().replace("_", "")
