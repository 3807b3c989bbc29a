"""One spelling for a text. Only what cannot change its meaning is folded."""

import re
import unicodedata
from typing import Any

from cachelint.request.embedded_json import dump_json, split_json

# Indentation means something in Python, YAML and nested lists.
_INDENTED_BLOCK = re.compile(r":[ \t\r]*\n\s*[ \t]\S|\n[ \t]+[-*] ")


def normalise(text: str) -> str:
    """Fold Unicode form (NFC), white space and the key order of embedded JSON."""
    text = unicodedata.normalize("NFC", text)
    if '"' not in text:
        return _fold_space(text)
    prose, values = split_json(text)
    pieces = [_fold_space(prose[0])]
    for value, after in zip(values, prose[1:], strict=True):
        pieces += dump_json(_fold_strings(value)), _fold_space(after)
    return " ".join(filter(None, pieces))


def _fold_strings(value: Any) -> Any:
    if isinstance(value, str):
        return _fold_space(unicodedata.normalize("NFC", value))
    if isinstance(value, dict):
        return {key: _fold_strings(member) for key, member in value.items()}
    if isinstance(value, list):
        return [_fold_strings(item) for item in value]
    return value


def _fold_space(text: str) -> str:
    # Most texts are folded already, and so need no second copy.
    if text.isprintable() and "  " not in text:
        return text.strip(" ")
    if "\n" not in text or not _INDENTED_BLOCK.search(text):
        return " ".join(text.split())
    pieces: list[str] = []
    previous_indent = ""
    for line in text.split("\n"):
        if words := line.split():
            indent = line[: len(line) - len(line.lstrip(" \t"))]
            pieces += f"\n{indent}" if indent or previous_indent else " ", " ".join(words)
            previous_indent = indent
    return "".join(pieces).removeprefix(" ")
