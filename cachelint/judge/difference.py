"""How two requests differ, part by part. With no template, their whole texts are compared."""

import re
from functools import cached_property, lru_cache
from typing import NamedTuple

from cachelint.request.canonical import Request
from cachelint.templates.layout import JSON_MARK, Layout
from cachelint.templates.parts import Extraction, bare_values, is_in_system
from cachelint.templates.prompt import Prompt
from cachelint.text.edits import Edit
from cachelint.text.language import names_a_language
from cachelint.text.passages import Passages, differing_passages
from cachelint.text.wording import UNSPACED, shared_start

# Clock times and random ids get stamped into prompts, and seldom change the answer.
_STAMP = re.compile(
    r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:?\d\d)?"
    r"|\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|\b[0-9a-f]{16,}\b"
    r"|(?:request|trace|session|correlation)[ _-]?id\W{1,3}[\w-]+",
    re.IGNORECASE,
)
_STAMP_SIGNS = (*"0123456789", "request", "trace", "session", "correlation")
_STAMP_KEY = re.compile(
    r"\.(?:id|uuid|nonce|ts|timestamp|(?:created|sent|requested)_?at"
    r"|(?:request|req|trace|span|session|correlation|job|message|event|batch)[_-]?id)$",
    re.IGNORECASE,
)
_LANGUAGE_KEY = re.compile(r"lang|locale", re.IGNORECASE)
_TOKEN = re.compile(rf"[{UNSPACED}]|\w+|[^\w\s]")
_ASCII_TOKEN = re.compile(r"\w+|\S")
_WINDOW_TOKENS = 384
_MAX_CATEGORY_WORDS = 3


def without_stamps(text: str) -> str:
    lower = text.lower()
    may_have = not text.isascii() or any(map(lower.__contains__, _STAMP_SIGNS))
    return _STAMP.sub("#", text) if may_have else text


class Constant(NamedTuple):
    """Of the first 384 words and punctuation marks of a prompt, how many the other one shares."""

    system: int
    question: int
    total: int

    @property
    def share(self) -> float:
        return (self.system + self.question) / max(self.total, 1)


class Difference:
    def __init__(self, hit: Request, origin: Request, ours: Extraction, theirs: Extraction) -> None:
        self.hit, self.origin = hit, origin
        self.ours, self.theirs = ours, theirs
        self.same_workload = ours.workload == theirs.workload
        self.payload_in_system = self.same_workload and ours.payload_in_system

    @cached_property
    def has_parts(self) -> bool:
        """One template tells the question of both from their slots and documents."""
        return self.same_workload and bool(self.ours.text and self.theirs.text)

    @cached_property
    def slots(self) -> dict[str, tuple[str, str]]:
        """The slots that differ. Where a template has no question, the user's slots are it."""
        if self.ours.system_template != self.theirs.system_template:
            return {}
        return {
            name: (value, other)
            for name, value in self.ours.slots.items()
            if (self.has_parts or is_in_system(name))
            and (other := self.theirs.slots.get(name)) not in (None, value)
        }

    @property
    def documents_differ(self) -> bool:
        same_system = self.ours.system_template == self.theirs.system_template
        return same_system and self.ours.documents != self.theirs.documents

    @cached_property
    def text_differs(self) -> bool:
        """The question does, and not just the slots and documents around it."""
        return self.texts[0] != self.texts[1]

    @property
    def is_unexplained(self) -> bool:
        """The prompts differ, and no part shows how. That must never pass for sameness."""
        if self.text_differs or self.slots or self.documents_differ:
            return False
        return Prompt.of(self.hit) != Prompt.of(self.origin)

    @property
    def turns_moved(self) -> bool:
        """The same parts in another arrangement are not the same request."""
        ours, theirs = (
            [(each.role, each.media) for each in request.messages]
            for request in (self.hit, self.origin)
        )
        return ours != theirs

    @property
    def payload_differs(self) -> bool:
        """Some free text differs, and not just a stamp."""
        return self.text_differs and not self.only_stamps_differ

    @cached_property
    def leaves(self) -> dict[str, tuple[list[str], list[str]]]:
        """The JSON leaves that differ, by path."""
        if self.hit.question == self.origin.question:
            return {}
        if not (self.ours.has_json and self.theirs.has_json):
            return {}
        ours, theirs = (Layout.of(each.question).leaves() for each in (self.hit, self.origin))
        both = {path: (ours.get(path, []), theirs.get(path, [])) for path in ours | theirs}
        return {path: values for path, values in both.items() if values[0] != values[1]}

    @cached_property
    def categories(self) -> dict[str, tuple[list[str], list[str]]]:
        """The short JSON fields that differ, where nothing is known to be the question."""
        return {
            path: values
            for path, values in self.leaves.items()
            if not (self.has_parts or _STAMP_KEY.search(path))
            and all(_is_short(text) for side in values for text in side)
            and _folded(values[0]) != _folded(values[1])
        }

    @property
    def language_fields(self) -> list[str]:
        """The slots and fields that name one language in the hit, and another in its origin."""
        slots = {name: tuple(map(bare_values, values)) for name, values in self.slots.items()}
        return [
            name
            for name, (ours, theirs) in (slots | self.categories).items()
            if _folded(ours) != _folded(theirs)
            and (
                _LANGUAGE_KEY.search(name)
                or all(side and names_a_language(side[0]) for side in (ours, theirs))
            )
        ]

    @cached_property
    def texts(self) -> tuple[str, str]:
        """What the hit and its origin asked, with no template text around it."""
        if self.has_parts and self._parts_explain_it:
            return self._asked(self.ours, 0), self._asked(self.theirs, 1)
        parts = [values for path, values in self.leaves.items() if not _STAMP_KEY.search(path)]
        if not parts:
            return self.hit.question, self.origin.question
        prose = [Layout.of(each.question).prose for each in (self.hit, self.origin)]
        if prose[0] != prose[1]:
            parts.append(([prose[0].replace(JSON_MARK, "\n")], [prose[1].replace(JSON_MARK, "\n")]))
        first, second = (
            "\n".join(text for part in parts for text in part[side]) for side in (0, 1)
        )
        return first, second

    @property
    def _parts_explain_it(self) -> bool:
        """Two messages can also differ in nothing but the layout of their template."""
        ours, theirs = self.ours, self.theirs
        in_message = {name for name in self.slots if not is_in_system(name)}
        return (
            self.hit.question == self.origin.question
            or bool(in_message)
            or (ours.text, ours.instructions) != (theirs.text, theirs.instructions)
            or ours.documents != theirs.documents
        )

    def _asked(self, parts: Extraction, side: int) -> str:
        """The question, after any instruction or unknown field that differs."""
        differing = self.ours.instructions != self.theirs.instructions
        unknown = (
            text
            for path, values in self.leaves.items()
            if path not in self.ours.roles and path not in self.theirs.roles
            for text in values[side]
        )
        return "\n".join([*(parts.instructions if differing else ()), *unknown, parts.text])

    @cached_property
    def only_stamps_differ(self) -> bool:
        if self.leaves and not self.has_parts and all(map(_STAMP_KEY.search, self.leaves)):
            ours, theirs = (Layout.of(each.question).prose for each in (self.hit, self.origin))
            return ours == theirs
        ours, theirs = self.texts
        return ours != theirs and without_stamps(ours) == without_stamps(theirs)

    @property
    def payloads(self) -> tuple[str, str]:
        """What to compare for shared wording."""
        return (self.ours.text, self.theirs.text) if self.has_parts else self.texts

    @cached_property
    def passages(self) -> Passages:
        return differing_passages(*self.texts)

    @cached_property
    def edit(self) -> Edit | None:
        """Of texts that differ in one passage."""
        passages = self.passages.pairs
        return Edit.between(*passages[0]) if len(passages) == 1 else None

    @property
    def flip(self) -> str | None:
        return self.edit.flip if self.edit else None

    @cached_property
    def shared_start(self) -> str:
        return shared_start(self.hit.question, self.origin.question)

    @cached_property
    def constant(self) -> Constant:
        system, question = self.hit.system_text, self.hit.question
        system_tokens = _count(system)
        total = min(_WINDOW_TOKENS, system_tokens + _count(question))
        same_template = self.ours.system_template == self.theirs.system_template
        shared_system = (
            system_tokens
            if same_template and not self.payload_in_system
            else _count(shared_start(system, self.origin.system_text))
        )
        if self.leaves or (self.same_workload and self.ours.has_scaffold):
            varying = _count(self.texts[0] if self.leaves else self.ours.variable_text)
            shared = max(_count(self.shared_start), _count(question) - varying)
        else:
            shared = _count(self.shared_start)
        return Constant(shared_system, min(shared, total - system_tokens), total)


@lru_cache(maxsize=1024)
def _count(text: str) -> int:
    pattern = _ASCII_TOKEN if text.isascii() else _TOKEN
    return pattern.subn("", text, _WINDOW_TOKENS)[1]


def _is_short(text: str) -> bool:
    return len(text.split()) <= _MAX_CATEGORY_WORDS and len(text.encode()) <= (
        40 if text.isascii() else 18
    )


def _folded(texts: list[str]) -> list[str]:
    return [without_stamps(text).lower().replace("_", "-").rstrip("?.!") for text in texts]
