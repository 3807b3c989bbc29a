"""One part of two requests, with what differs in it marked."""

import json
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from rapidfuzz.distance import Indel

from cachelint.templates.documents import unordered
from cachelint.text.marked_words import Stretch, mark_words

Mask = Callable[[str], str]
_READ_AT_A_GLANCE = 160


class Kind(StrEnum):
    """In the order in which the parts are shown."""

    QUESTION = "question"
    SLOT = "slot"
    FIELD = "field"
    """Of the JSON in the user's message."""
    DOCUMENTS = "documents"
    TEMPLATE = "template"
    HISTORY = "history"
    ATTACHMENTS = "attachments"
    SETTING = "setting"
    LAYOUT = "layout"
    """A difference that no other part shows, such as the order of the messages."""


@dataclass(frozen=True)
class Part:
    kind: Kind
    title: str
    differs: bool
    cached: list[Stretch]
    """Empty where that request has nothing to show."""
    new: list[Stretch]
    note: str = ""
    """What the marks cannot show, as a phrase to follow the title."""

    @property
    def cached_text(self) -> str:
        return "".join(stretch.text for stretch in self.cached)

    @property
    def new_text(self) -> str:
        return "".join(stretch.text for stretch in self.new)


class PartMaker:
    """Masks each text whole before it is cut or marked, so that no half of a secret is left."""

    def __init__(self, mask: Mask | None) -> None:
        self.mask: Mask = mask or (lambda text: text)

    def text(self, kind: Kind, title: str, cached: str, new: str) -> Part:
        return _marked(kind, title, cached != new, self.mask(cached), self.mask(new))

    def value(self, kind: Kind, title: str, lead_in: str, cached: str, new: str) -> Part:
        """Of a gap in a template. `lead_in` is the text that stands before it."""
        shown = (self._mask_after(lead_in, text) for text in (cached, new))
        return _marked(kind, title, cached != new, *shown)

    def field(
        self, kind: Kind, title: str, path: str, cached: Sequence[str], new: Sequence[str]
    ) -> Part:
        """Of the values under one path into JSON."""
        key = path.rpartition(".")[2].replace("[]", "")
        lead_in = f'{json.dumps(key)}: "'
        shown = (
            "\n".join(self._mask_after(lead_in, value, '"') or '""' for value in values)
            for values in (cached, new)
        )
        return _marked(kind, title, cached != new, *shown)

    def documents(self, cached: Sequence[str], new: Sequence[str]) -> Part:
        """As sets of lines: those that both have are left out, wherever they stand."""
        ours, theirs = (_lines([self.mask(text) for text in side]) for side in (cached, new))
        if cached == new:
            return _marked(Kind.DOCUMENTS, "Documents", False, "\n".join(ours), "\n".join(theirs))
        if unordered(cached) == unordered(new):
            return Part(Kind.DOCUMENTS, "Documents", True, [], [], "the same, in another order")
        only_ours, only_theirs = (Counter(ours) - Counter(theirs), Counter(theirs) - Counter(ours))
        part = _marked(
            Kind.DOCUMENTS,
            "Documents",
            True,
            "\n".join(only_ours.elements()),
            "\n".join(only_theirs.elements()),
        )
        return _noting_shared(part, len(ours) - only_ours.total(), "line")

    def turns(self, title: str, cached: list[str], new: list[str]) -> Part:
        """In order. Where some differ, those that both have are left out."""
        if cached == new:
            return self.text(Kind.HISTORY, title, "\n".join(cached), "\n".join(new))
        edits = [edit for edit in Indel.opcodes(cached, new) if edit.tag != "equal"]
        ours = [turn for edit in edits for turn in cached[edit.src_start : edit.src_end]]
        theirs = [turn for edit in edits for turn in new[edit.dest_start : edit.dest_end]]
        if sorted(ours) == sorted(theirs):
            return Part(Kind.HISTORY, title, True, [], [], "the same, in another order")
        part = self.text(Kind.HISTORY, title, "\n".join(ours), "\n".join(theirs))
        return _noting_shared(part, len(cached) - len(ours), "turn")

    def _mask_after(self, lead_in: str, text: str, closing: str = "") -> str:
        """Only what stands before it shows that "sunshine" is a password."""
        masked = self.mask(lead_in + text + closing)
        return masked.removeprefix(self.mask(lead_in)).removesuffix(closing)


def _marked(kind: Kind, title: str, differs: bool, cached: str, new: str) -> Part:
    marked = mark_words(cached, new)
    note = ""
    if marked.unrelated:
        is_long = max(len(cached), len(new)) > _READ_AT_A_GLANCE
        note = "little wording in common, so nothing is marked" if is_long else ""
    elif differs and cached == new:
        note = "the difference is in what is masked"
    elif differs and not any(each.changed for each in marked.first + marked.second):
        note = "only the white space differs"
    return Part(kind, title, differs, marked.first, marked.second, note)


def _lines(documents: list[str]) -> list[str]:
    """Without their ranks, in the order in which they were sent."""
    lines = (line for text in documents for line in text.split("\n"))
    return [each for line in lines for each in unordered([line])]


def _noting_shared(part: Part, count: int, noun: str) -> Part:
    if not count:
        return part
    shared = f"not showing {count:,} {noun if count == 1 else noun + 's'} that both have"
    return replace(part, note="; ".join(filter(None, [shared, part.note])))
