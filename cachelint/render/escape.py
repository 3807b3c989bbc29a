"""Text from a log stays text, wherever it is shown."""

import re

from cachelint.common.spreadsheets import FORMULA_START

# Control characters, and those that reorder the text around them.
_INVISIBLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
_MARKDOWN = re.compile(r"[\\`*\[\]<>|&~$!#@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")


def printable(text: str) -> str:
    return _INVISIBLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def for_json(text: str) -> str:
    """JSON lets some of them through, and a terminal would obey those."""
    return _INVISIBLE.sub(
        lambda match: "\n" if match[0] == "\n" else f"\\u{ord(match[0]):04x}", text
    )


def for_markdown(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", printable(text))


def for_spreadsheet(text: str) -> str:
    text = printable(text)
    return f"'{text}" if re.match(FORMULA_START, text) else text
