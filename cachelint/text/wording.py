"""The words of a text, in any script."""

import re

from rapidfuzz.distance import Prefix

# Scripts that put no space between words, or (Hangul) glue endings onto them.
UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff"
)
# To `re`, the vowel signs of Indic scripts are not letters.
_LETTER = r"[\w\u0300-\u036f\u0900-\u0963\u0966-\u0dff]"
_WORD = re.compile(rf"[{UNSPACED}]|(?:(?![{UNSPACED}]){_LETTER})+")
_ASCII_WORD = re.compile(r"\w+", re.ASCII)


def words(text: str) -> list[str]:
    """Words, in their own case. In an unspaced script, each character is one."""
    return (_ASCII_WORD if text.isascii() else _WORD).findall(text)


def has_words(text: str, at_least: int) -> bool:
    if text.isascii():
        return re.match(rf"(?a)(?:\W*+\w++){{{at_least}}}", text) is not None
    return len(words(text)) >= at_least


def shared_start(*texts: str) -> str:
    first = min(texts)
    return first[: Prefix.similarity(first, max(texts))]
