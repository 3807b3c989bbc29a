"""Failures that get stored as answers: error objects, error pages and an app's apologies."""

import re
from typing import Any

from cachelint.request.settings import is_empty

_HTTP_ERROR = (
    r"Internal Server Error|Bad Gateway|Service (?:Temporarily )?Unavailable|Gateway Time-?out"
    r"|Too Many Requests|Rate limit (?:exceeded|reached)|(?:Endpoint )?request timed out"
    r"|Missing Authentication Token|no Route matched with those values"
    r"|(?:Invalid|Incorrect|Missing) API key|context deadline exceeded|rpc error: code = .{0,200}"
    r"|You exceeded your current quota.{0,300}"
    r"|no healthy upstream|upstream (?:request timeout|connect error.{0,200})"
)
_CLIENT_ERROR = r"Bad Request|Unauthori[sz]ed|Forbidden|Not Found|Request Timeout"
_BARE_ERROR = re.compile(
    r"(?:Error: )?(?:\w+\.)*\w+(?:Error|Exception): .{0,400}|Error code: [45]\d\d.{0,400}"
    rf"|(?:Error:? |HTTP(?:/[\d.]+)? )?(?:(?:[45]\d\d:? )?(?:{_HTTP_ERROR})"
    rf"|[45]\d\d:? (?:{_CLIENT_ERROR}))\W*"
    r"|Error: (?:Request failed|Connection|Timeout|Timed out|fetch failed|socket hang).{0,100}"
    r"|Error: [45]\d\d\b.{0,200}|Request failed with status code [45]\d\d|Connection error\.?"
    r"|Traceback \(most recent call last\):\n(?:\s.*\n)++[\w.]+(?::.*)?",
    re.IGNORECASE,
)
_LONGEST_BARE_ERROR = 20_000

_PAGE_START = re.compile(r"<(?:!doctype|html|head|body|h1|title|center|\?xml|error)\b", re.I)
_ERROR_HEADING = re.compile(
    r"<(?:title|h1|h2)\b[^<>]{0,200}>\s*(?:(?:HTTP )?(?:Error |Status )?[45]\d\d\s*<"
    r"|[^<]{0,100}?(?:\b[45]\d\d: |\b(?:application|server|proxy) error"
    rf"|{_HTTP_ERROR}|{_CLIENT_ERROR}|access denied|just a moment|attention required"
    r"|for maintenance|something went wrong)|error\s*[:<])|<Error>\s*<Code>",
    re.IGNORECASE,
)
_PAGE_HEAD = 20_000

# An app's apology says that it failed, and holds nothing but regret and "try again" beside that.
_OURS = r"(?:your|the|an?|that|this) (?:request|question|message|query|answer|response|reply)"
_FAILED = (
    r"(?:something (?:has )?(?:went|gone) wrong"
    r"|(?:an? )?(?:\w+ ){0,2}(?:error|problem|issue) (?:has )?(?:occurred|happened)"
    r"|(?:there (?:was|has been)|(?:we|i)(?:'ve| have)? (?:hit|had|r[au]n into|encountered"
    r"|experienced)) (?:an?|some) (?:\w+ ){0,2}(?:error|problem|issue|snag|glitch)s?"
    r"|(?:we|i)(?:'re|'m| are| am) (?:currently )?(?:having|experiencing) (?:\w+ ){0,2}"
    r"(?:trouble|difficulties|issues|problems|demand|traffic|load)"
    r"|(?:(?:the|our|this) )?(?:ai )?(?:service|server|system|model|assistant|bot)s? (?:is|are) "
    r"(?:\w+ly )?(?:unavailable|not available|busy|overloaded|down|at capacity)"
    r"|(?:(?:we|i)(?:'re|'m| are| am| was| were)? )?(?:\w+ly )?(?:unable to|couldn't|could not"
    rf"|can't|cannot|failed to) (?:process|generate|complete|handle|get) {_OURS}"
    r"|error (?:generating|processing) (?:\w+ )?(?:response|request|answer)"
    rf"|{_OURS} (?:has )?(?:timed out|failed|could not be (?:processed|completed|generated)))"
    rf"(?: (?:while |when |in )?(?:trying to \w+|\w+ing|with)(?: {_OURS})?"
    r"| on (?:our|my) (?:end|side)| right now| at (?:the moment|this time))*"
)
_REGRET = (
    r"(?:(?:we|i)(?:'re|'m| are| am) )?(?:so |very )?sorry(?: about that)?|(?:wh?)?oops|uh.oh"
    r"|unfortunately|(?:our |my )?apologies|(?:we|i) apologi[sz]e|error"
    r"|for (?:the|any) inconvenience"
)
_RETRY = (
    r"(?:(?:could|can) you )?(?:please )?(?:try (?:\w+ ){0,2}again|retry|refresh"
    r"|(?:come|check) back|contact (?:our )?support"
    r"|if (?:the|this) \w+ (?:persists|continues))[^.!?]{0,60}"
)
_BETWEEN = r"[\W_]*+(?:(?:but|and|or|it seems|it looks like) )?"
_FILLER = rf"(?:{_BETWEEN}(?>{_REGRET}|{_RETRY})){{0,4}}"
_APOLOGY = re.compile(rf"{_FILLER}{_BETWEEN}{_FAILED}(?:{_BETWEEN}{_FAILED})?{_FILLER}\W*", re.I)
# An app that fails in mid-answer may add its apology to what it has, with no space between.
_APOLOGY_START = re.compile(r"Sorry|Oops|An error|Something went|\[?(?:Error|ERROR)")
_FAILURE_HINTS = (
    *("wrong", "error", "problem", "issue", "snag", "glitch", "having", "experiencing", "avail"),
    *("busy", "overloaded", " down", "capacity", "request", "question", "message", "query"),
    *("answer", "response", "reply"),
)
_LONGEST_APOLOGY = 240

_ERROR_NAMES = ("error", "errors", "detail", "exception", "fault", "errormessage", "errorcode")
# In lower case, without underscores. A model can be asked for JSON with an `error` beside its data.
_ERROR_FIELDS = frozenset(
    {*_ERROR_NAMES, "type", "errortype", "id", "requestid", "traceid", "object", "param", "code"}
    | {"status", "statuscode", "httpstatus", "message", "msg", "details", "title", "reason"}
    | {"success", "ok", "timestamp", "path", "instance", "stack", "stacktrace", "traceback"}
    | {"errordescription", "errormsg", "retryafter", "provider", "model", "userid"}
)
_SIGNS_OF_A_NOTE = ("message", "msg", "err", "id", "requestid")
_NOTE_FIELDS = _ERROR_FIELDS | {"err", "created", "usage"}


def _filled_fields(body: dict[str, Any]) -> dict[str, Any]:
    return {
        name.lower().replace("_", ""): value for name, value in body.items() if not is_empty(value)
    }


def may_be_a_servers_note(body: dict[str, Any]) -> bool:
    """Of JSON in no provider's shape: a lone message, a job's status, or an error further in."""
    fields = _filled_fields(body)
    if fields.keys() <= _NOTE_FIELDS and not fields.keys().isdisjoint(_SIGNS_OF_A_NOTE):
        return True
    if re.fullmatch(r"[45]\d\d", str(fields.get("statuscode"))):
        return True
    return any(isinstance(each, dict) and is_error_object(each) for each in fields.values())


def is_error_object(body: dict[str, Any]) -> bool:
    """Does it say that something failed, and hold nothing but what describes a failure?"""
    fields = _filled_fields(body)
    if "error" in (fields.get("object"), fields.get("type")) and "message" in fields:
        return True
    if isinstance(error := fields.get("error"), dict) and "message" in error:
        return True
    if not fields.keys() <= _ERROR_FIELDS:
        return False
    codes = (str(fields.get(name)) for name in ("status", "statuscode", "httpstatus", "code"))
    return bool(
        any(fields.get(name) for name in _ERROR_NAMES)
        or any(re.fullmatch(r"(?i)[45]\d\d|error|fail(?:ed|ure)?", code) for code in codes)
        or fields.keys() >= {"code", "message", "requestid"}
        or (fields.get("success", fields.get("ok")) is False and len(fields) > 1)
        or re.search(r"\w(?:Error|Exception)$", str(fields.get("type")))
        or re.match(rf"(?i){_HTTP_ERROR}|(?:{_CLIENT_ERROR})$", str(fields.get("message")))
    )


def is_bare_error(text: str) -> bool:
    """Nothing but an error message. An answer that explains one is not."""
    return len(text) <= _LONGEST_BARE_ERROR and _BARE_ERROR.fullmatch(text.strip()) is not None


def is_error_page(text: str) -> bool:
    head = text[:_PAGE_HEAD].lstrip()
    return bool(_PAGE_START.match(head) and _ERROR_HEADING.search(head))


def is_apology(text: str) -> bool:
    """An app's word that it failed: all of the answer, or stuck on to a broken one."""
    end = text[-_LONGEST_APOLOGY:].replace("’", "'")
    if not any(map(end.lower().__contains__, _FAILURE_HINTS)):
        return False
    if len(text) <= _LONGEST_APOLOGY and _APOLOGY.fullmatch(end):
        return True
    return any(
        _APOLOGY.fullmatch(end, found.start()) and not _is_quoted(end[: found.start()])
        for found in _APOLOGY_START.finditer(end, 1)
    )


def _is_quoted(before: str) -> bool:
    """An answer may end by quoting an apology, or by listing one."""
    return before.rstrip().endswith((":", '"', "'", "`", "“", "*", ">", "-"))


def is_web_page(text: str) -> bool:
    return text[:_PAGE_HEAD].lstrip()[:14].lower().startswith(("<!doctype html", "<html"))


def reads_as_a_failure(text: str) -> bool:
    return is_bare_error(text) or is_error_page(text) or is_apology(text)
