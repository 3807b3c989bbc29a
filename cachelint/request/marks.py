"""What loggers write in place of a text, or into one that they shorten.

Their wording varies without end, so a mark is known by its form where that is enough.
"""

import re

_LONGEST_PLACEHOLDER = 200
_LONGEST_STAND_IN = 120
_MOST_WORDS = 8
_REMOVED = (
    r"(?:truncat|redact|omit|remov|filter|mask|scrub|strip|suppress|elid|sanitis|sanitiz|encrypt"
    r"|censor|snip|clip|trim|shorten|skip|dropp|delet|disabl|exceed|anonymi)[a-z]*"
    r"|hidden|withheld|cut|private|unavailable|too[ _-](?:large|long|big)"
    r"|not[ _-](?:logged|stored|captured|recorded|available|shown)"
    r"|gekürzt|abgeschnitten|tronqué|truncado|troncato|обрезано|省略|截断"
)
_ELLIPSIS = r"(?:\.\.\.|…)"
_NOTE = r"[\[<({（【][^\[\]<>(){}\n]{1,80}[\]>)}）】]"
_AMOUNT = r"\d[\d,.]{0,15} ?(?:more|char(?:acter)?s?|bytes?|[km]i?b|tokens?|lines?)\b"

_REMOVAL_WORD = re.compile(rf"(?<![a-z])(?:{_REMOVED})(?![a-z])", re.IGNORECASE)
_NO_VALUE = re.compile(
    r"|null|none|nil|undefined|nan|n/?a|true|false|\\n|b''"
    r"|[!-/:-@\[-`{-~\s█•●…]+|x{3,}"  # Punctuation, or a mask.
    r"|\$\{[\w.]+\}|%!?[sv](?:\(.*\))?"  # A format that was never filled in.
    r"|\[*(?:\w+\.)+[\w$]+(?:;?@[0-9a-f]{5,8}|\[\]|`\d\[.*\])\]?"  # A Java or .NET object.
    r"|#(?:ref|value|name|n/a)[!?]?"  # A spreadsheet's.
    r"|(?:sha\d*|md5|hash)[:=-]\s?\w{8,}|(?:s3|gs|blob|file)://\S+",  # Stands for it elsewhere.
    re.IGNORECASE,
)
_ONE_NOTE = re.compile(
    r"(?=.*[^\W\d]{3})(?:[\[<({]+[^\[\]<>\"\n]*[\]>)}]+"  # In brackets.
    r"|(?:\[object \w+\],?)+"
    r"|([*_#@=~-])\1[^\na-z]*\1\1)"  # Such as __HIDDEN__.
)
_ABOUT_THE_BODY = re.compile(
    r"(?<![a-z])(?:body|bodies|content|payload|request|response|prompt|message|input|output|value"
    r"|data|text|field|log|logging|size|policy|privacy|by)(?![a-z])",
    re.IGNORECASE,
)
_REMOVAL_NOTICE = re.compile(
    r"(?:th(?:e|is) )?(?:(?:request|response) )?(?:body|content|payload|prompt) "
    rf"(?:was|is|has been) (?:{_REMOVED})\b[^?]*",
    re.IGNORECASE,
)
_SPOKEN = re.compile(
    r"\?|\b(?:i|me|my|we|our|you|your|please|what|why|how|who|when|where|which)\b", re.IGNORECASE
)

# A logger's note is told from a writer's by an ellipsis beside it, or by what it says.
_CUT_MARK = re.compile(
    rf"{_ELLIPSIS} ?[\[<(][^\[\]<>()\n]{{0,40}}(?:\b(?:{_REMOVED})\b|{_AMOUNT})"
    rf"|{_ELLIPSIS} ?(?:\+ ?|and )?{_AMOUNT}"
    rf"|[\[<(](?:\+ ?|{_ELLIPSIS} ?){_AMOUNT}"
    rf"|[\[<(]\d[\d,]{{0,15}} (?:more(?: char| byte|\])|(?:char|byte)[a-z]* (?:more|{_REMOVED}))"
    rf"|\[{_ELLIPSIS}? ?(?:[a-z]+ ){{0,2}}(?:{_REMOVED})(?<=ed)(?: [^\[\]\n]{{0,60}})?"
    rf" ?{_ELLIPSIS}?\](?!\()"
    rf"|\[cut (?:at|after) \d|[\[<(]{_ELLIPSIS} ?snip"
    r"|[\[<(][ .…]{0,4}(?:\w+[ _]){0,3}(?:truncated|redacted)(?![a-z])"
    r"|[\[<](?:snip|cut|hidden|omitted|masked|filtered|removed)[\]>]",
    re.IGNORECASE,
)
_CUT_WORD = re.compile(
    rf"(?:{_ELLIPSIS}|\*\*|--|__) ?(?:truncated|redacted)(?![a-z])"
    r"|truncated by litellm|redacted[-_]by[-_]",
    re.IGNORECASE,
)
_CUT_END = re.compile(
    rf"(?:{_ELLIPSIS} ?{_NOTE}|[\[<(]{_ELLIPSIS}[\]>)]|\b(?:TRUNCATED|REDACTED)\W{{0,3}})\Z"
)
# Round brackets are left out: "green beans (trimmed)" is a writer's.
_CLOSING_NOTE = re.compile(r"(?:[\[<{【]|([*_=-])\1)((?:[^\W_]|[ ,:]){3,40})(?:[\]>}】]|\1{2,})\Z")
# These words are a logger's in round brackets too, and after any other mark.
_SHORTENED = r"truncated|omitted|shortened|elided|snip(?:ped)?|cut off|not shown|limit reached"
_CLOSING_REMARK = re.compile(
    rf"(?:[\[<(]|[*~#/=-]{{2}}) ?(?:\w+ ){{0,3}}(?:{_SHORTENED})(?: \w+){{0,3}}[^\w.?!]*\Z"
    rf"|\btruncated{_ELLIPSIS}\Z|[\[<(]\d+ ?(?:/|of) ?{_AMOUNT}[\]>)]\Z",
    re.IGNORECASE,
)
# A logger cuts a text anywhere, and has no reason to stop just where a sentence speaks of a mark.
_QUOTED_MARK = re.compile(
    r"""(?:(?<=[a-z] )(["'`“])\[truncated\]["'`”]"""
    r"|\b(?:says?|shows?|see|seeing|prints?|ends? (?:with|in)|word|marker) \[truncated\]"
    r"|\b(?:does|is) \[truncated\](?= (?:mean|appear|show|stand for)))(?=\?|,? [a-z])",
    re.IGNORECASE,
)
_LONGEST_QUESTION_ON_A_MARK = 200
_NOTE_ENDS = (*"])>}】*_=-~/#…", "...", "truncated")
_LONGEST_END = 90
_CIPHERTEXT = re.compile(r"(?=\D*+\d)(?=[^A-Z]*+[A-Z])(?=[^a-z]*+[a-z])[A-Za-z0-9+/=_:-]{64,}")


def is_placeholder(text: str) -> bool:
    """Is this all a logger's, such as `None`, `***`, `[object Object]` or `body too large`?"""
    if len(text) > _LONGEST_PLACEHOLDER:
        return False
    text = text.strip()
    if text[:1].isalnum() and (text[-1] == "?" or text.count(" ") >= _MOST_WORDS):
        return _REMOVAL_NOTICE.fullmatch(text) is not None
    return bool(_NO_VALUE.fullmatch(text) or _ONE_NOTE.fullmatch(text) or _tells_of_removal(text))


def is_removal_note(text: str) -> bool:
    """A narrower test, for answers and tool results, where `None` or `[yes]` may be meant."""
    if len(text) > _LONGEST_PLACEHOLDER or not (text[:1] in "[<(*" or "redacted" in text.lower()):
        return False
    return _REMOVAL_WORD.search(text) is not None and is_placeholder(text)


def has_cut_mark(text: str) -> bool:
    """Does a note in the text say that some of it was taken out?"""
    if text.endswith(_NOTE_ENDS) and _ends_in_a_note(text):
        return True
    # Most texts have none of these, and looking for them is far quicker than a pattern.
    has_note = "[" in text or "<" in text or "(" in text or "..." in text or "…" in text
    has_word = "ncated" in text or "dacted" in text or "CATED" in text or "DACTED" in text
    if not (has_note or has_word):
        return False
    if has_word and len(text) <= _LONGEST_QUESTION_ON_A_MARK and text.endswith("?"):
        text = _QUOTED_MARK.sub("", text)
    return bool(
        _CUT_END.search(text[-_LONGEST_END:].rstrip())
        or (has_word and _CUT_WORD.search(text))
        or any(_CUT_MARK.match(text, start) for start in _note_starts(text))
    )


def _ends_in_a_note(text: str) -> bool:
    """Such as `[Content too long]` or `*** SNIPPED ***`, but not `xs[mask]` or `**private**`."""
    end = text[-_LONGEST_END:]
    if _CLOSING_REMARK.search(end):
        return True
    found = _CLOSING_NOTE.search(end)
    if found is None:
        return False
    mark, note = found.groups()
    if mark and not note.isupper():
        return False
    return any(
        word.lower().endswith(("ed", "long", "large", "big")) or not word.isascii()
        for word in _REMOVAL_WORD.findall(note)
    )


def is_ciphertext(text: str) -> bool:
    return _CIPHERTEXT.fullmatch(text) is not None


def may_be_a_stand_in(text: str) -> bool:
    """A short phrase that a logger could have written, if the rest of the log says so."""
    return len(text) <= _LONGEST_STAND_IN and "？" not in text and not _is_spoken(text)


def _is_spoken(text: str) -> bool:
    """A question, or a sentence with "I" or "you", is a person's and no logger's."""
    return _SPOKEN.search(text) is not None


def _note_starts(text: str) -> list[int]:
    starts = []
    for opening in ("[", "<", "(", "...", "…"):
        at = text.find(opening)
        while at >= 0:
            starts.append(at)
            at = text.find(opening, at + 1)
    return starts


def _tells_of_removal(text: str) -> bool:
    """`REDACTED`, `redacted-by-proxy`, `Request body omitted`."""
    if text.count(" ") >= _MOST_WORDS or text.startswith(('{"', '["', "[{")):
        return False
    if _is_spoken(text) or not (found := _REMOVAL_WORD.search(text)):
        return False
    if found[0] == text.strip(" .*_#-"):
        return text.isupper() or found[0].lower() in ("redacted", "truncated", "omitted")
    # "Remove the message" is an order, and "Message removed" a note.
    is_order = found.start() == 0 and not found[0].lower().endswith(("ed", "hidden", "withheld"))
    return not is_order and _ABOUT_THE_BODY.search(text) is not None
