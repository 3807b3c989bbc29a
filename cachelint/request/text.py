"""One spelling for a text. Only what cannot change its meaning is folded."""

import re
import unicodedata

from cachelint.request.embedded_json import dump_json, respell_strings, split_json

# Templates use U+001E and U+001F as marks, so a text's own are escaped, and the escape too.
_ESCAPED_MARKS = str.maketrans({"\x10": "\x10\x10", "\x1e": "\x10e", "\x1f": "\x10f"})
_LEADING_BLANK_LINES = re.compile(r"\A[ \t\n]*\n")
_FENCES = ("```", "~~~")
_SPACES = re.compile("  +")
_SENTENCE_END = re.compile(r"[^\W\d][.?!]\Z")
# An apostrophe inside a word is no quote, unless it follows a prefix such as Python's r or f.
_QUOTE = re.compile(r"""["`“”„«»「」‘]|(?<!\w)[rbf]?['’]|['’](?!\w)""")


def normalise(text: str) -> str:
    """Fold Unicode form, line endings, outer white space and runs of spaces in prose.

    A text that is nothing but JSON was written by an app, and its key order is folded too.
    JSON amid other text may be what the user asks about, so it keeps its order and layout.
    """
    text = _fold_characters(text)
    if '"' in text:
        if (canonical := canonical_json(text)) is not None:
            return canonical
        text = respell_strings(text, _fold_characters)
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return _fold_spaces(text)


def canonical_json(text: str) -> str | None:
    """One spelling for a text that is a JSON object or array. `None` for any other text."""
    text = text.strip(" \t\r\n")
    if not (text.startswith(("{", "[")) and text.endswith(("}", "]"))):
        return None
    prose, values = split_json(respell_strings(text, _fold_characters))
    return dump_json(values[0]) if prose == ["", ""] else None


def _fold_characters(text: str) -> str:
    if "\x10" in text or "\x1e" in text or "\x1f" in text:
        text = text.translate(_ESCAPED_MARKS)
    return unicodedata.normalize("NFC", text)


def _fold_spaces(text: str) -> str:
    trimmed = text.strip(" \t\n")
    if "\n" not in trimmed:
        return trimmed if "\t" in trimmed else _fold_prose(trimmed)
    if "\n " in trimmed or "\t" in trimmed:
        # Where other lines are laid out, the first line's indentation is part of the layout.
        trimmed = _LEADING_BLANK_LINES.sub("", text).rstrip(" \t\n")
    if "  " not in trimmed and " \n" not in trimmed:
        return trimmed
    lines = []
    in_code = False
    for line in trimmed.split("\n"):
        lines.append(line if in_code else _fold_line(line.rstrip(" ")))
        if sum(map(line.count, _FENCES)) % 2:
            in_code = not in_code
    return "\n".join(lines)


def _fold_line(line: str) -> str:
    """Among other lines, spaces may indent code or line up the columns of a table."""
    has_columns = "   " in line and not _SENTENCE_END.search(line[-2:])
    if line.startswith(" ") or "\t" in line or has_columns:
        return line
    return _fold_prose(line)


def _fold_prose(line: str) -> str:
    """What stands between a line's first quote and its last is left as it is."""
    if "  " not in line:
        return line
    quotes = [found.start() for found in _QUOTE.finditer(line)]
    start, end = (quotes[0], quotes[-1]) if quotes else (0, 0)
    return _SPACES.sub(" ", line[:start]) + line[start:end] + _SPACES.sub(" ", line[end:])
