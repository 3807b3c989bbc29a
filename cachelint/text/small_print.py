"""Differences that a small model does not see: letter case, marks, symbols and layout."""

import re
import unicodedata
from collections import Counter

from cachelint.text.values import without_thousands_marks
from cachelint.text.wording import words

_CLOSING_MARKS = "?.!。？！ "
_OPENING_MARKS = "¿¡"
_SENTENCE_START = re.compile(r"(?:^|[.?!:] |\n)\W{0,2}\w")
_WORD = re.compile(r"\w+")
_UNIT = re.compile(r"(?<=\d) ?(?!(?i:am|pm)\b)([A-Za-z]{1,3})\b")
_LAYOUT = re.compile(r"\n[ \t]|\t|[\n ] {2,}")
_CODE_MARKS = re.compile(r"[{}\[\]<>=;#\\|*_`]|--|\w\(")


def same_but_for_small_print(first: str, second: str) -> bool:
    """The same words and marks, typed with less care for capitals and the closing mark."""
    return _plain(first) == _plain(second) and not small_print_differs(first, second)


def small_print_differs(first: str, second: str) -> bool:
    """In a way that can change the answer: `mW` for `MW`, one emoji for another, an indent."""
    if _symbols(first) != _symbols(second) or _units_differ(first, second):
        return True
    if Counter(words(first.lower())) != Counter(words(second.lower())):
        return False
    if _case_differs(first, second):
        return True
    # Between the same words, anything but sentence marks is there for a reason.
    is_laid_out = any(_LAYOUT.search(text) or _CODE_MARKS.search(text) for text in (first, second))
    if first.count("\n") != second.count("\n") or (is_laid_out and first.lower() != second.lower()):
        return True
    return _closing_mark_differs(first, second)


def _plain(text: str) -> str:
    return without_thousands_marks(text).lower().rstrip(_CLOSING_MARKS).lstrip(_OPENING_MARKS)


def _symbols(text: str) -> set[str]:
    """Emoji and the like, which tokenizers for words read as one unknown sign."""
    if text.isascii():
        return set()
    return {each for each in set(text) if unicodedata.category(each) in ("So", "Sm", "Sk", "Co")}


def _units_differ(first: str, second: str) -> bool:
    ours, theirs = (set(_UNIT.findall(text)) for text in (first, second))
    return ours != theirs and set(map(str.lower, ours)) == set(map(str.lower, theirs))


def _case_differs(first: str, second: str) -> bool:
    """A text typed all in one case says nothing by it, if the other was typed with care."""
    for careless, other in ((first, second), (second, first)):
        if careless.isupper() or (careless.islower() and other[:1].isupper()):
            return False
    ours, theirs = _spellings(first), _spellings(second)
    return any(ours[word] != theirs[word] for word in ours.keys() & theirs.keys() - {"i"})


def _spellings(text: str) -> dict[str, set[str]]:
    """How each word is written, but for the capital that starts a sentence."""
    found: dict[str, set[str]] = {}
    starts = {match.end() - 1 for match in _SENTENCE_START.finditer(text)}
    for word in _WORD.finditer(text):
        if not (word.start() in starts and word[0][1:] == word[0][1:].lower()):
            found.setdefault(word[0].lower(), set()).add(word[0])
    return found


def _closing_mark_differs(first: str, second: str) -> bool:
    """`5!` is not `5`, and `It works?` is not `It works.`"""
    stems = [text.rstrip(_CLOSING_MARKS) for text in (first, second)]
    marks = [text[len(stem) :] for text, stem in zip((first, second), stems, strict=True)]
    if stems[0][-1:].isdigit() and ("!" in marks[0]) != ("!" in marks[1]):
        return True
    asks = ["?" in each or "？" in each for each in marks]
    return all(marks) and asks[0] != asks[1]
