"""The parts of a request. A template has gaps, and each gap has a role."""

from collections.abc import Mapping
from enum import StrEnum
from functools import lru_cache
from typing import Literal, NamedTuple

from cachelint.request.canonical import digest
from cachelint.templates.fingerprint import fingerprint

Gaps = dict[str, list[str]]
"""What each gap holds. Gaps in prose are named `system 0`, `user 0`, `user 1`; those in JSON by
their path; and `earlier` is any user messages that stand right before the last one."""

EARLIER = "earlier"
WHOLE_QUESTION = "user 0"
BETWEEN_VALUES = "\x1f"
"""Joins the values of one path into a JSON array. Normalising escapes it, so no text holds it."""
DocumentsMatch = Literal["ordered", "set", "ignore"]


class Role(StrEnum):
    QUESTION = "question"
    """What the user asked, or the text to work on."""
    DOCUMENTS = "documents"
    """Retrieved text."""
    DOCUMENTS_THEN_QUESTION = "documents-then-question"
    """With no constant text between them. The question is the last line."""
    QUESTION_THEN_DOCUMENTS = "question-then-documents"
    SLOT = "slot"
    """A short value, such as a date, a name or a plan."""
    HARMLESS = "harmless"
    """A slot that its owner says does not shape the answer. It is never learned."""
    TEMPLATE = "template"
    """Instructions, which happen to differ between versions of the app."""


@lru_cache(maxsize=4096)
def gap_id(name: str) -> str:
    """A gap's name holds JSON keys, which are users' text, so a saved template keeps only this."""
    return digest(name)[:12]


def stored_name(gap: str) -> str:
    """What a file or a report may call a gap. `ignore_slots` takes this too."""
    return gap_id(gap) if gap.startswith("$") else gap


def is_in_system(gap: str) -> bool:
    return gap.startswith("system ")


def bare_values(slot: str) -> list[str]:
    """What a slot holds, without the punctuation of the sentence around it."""
    values = (each.strip(" \n.,;:!?()[]\"'") for each in slot.split(BETWEEN_VALUES))
    return [value for value in values if value]


class Extraction(NamedTuple):
    """A request in its parts. Together they hold all of it."""

    workload: str
    payload: tuple[str, ...]
    """The question. Only this is embedded."""
    slots: Mapping[str, str]
    documents: tuple[str, ...]
    frame: str
    """A digest of everything else: the template, history, tools, media and settings."""
    instructions: tuple[str, ...]
    """What the user's message holds in gaps with the role `template`."""
    system_template: str
    """Equal for two system prompts that differ only in their question, slots and documents."""
    roles: Mapping[str, Role]
    has_json: bool
    has_scaffold: bool
    spelling: str = ""
    """A digest of what the fingerprint needs beside the payload, under version 1 templates."""

    @property
    def text(self) -> str:
        payload = self.payload
        return payload[0] if len(payload) == 1 else "\n".join(filter(None, payload))

    @property
    def variable_text(self) -> str:
        """The question or, where no gap holds free text, what the slots hold."""
        return self.text or "\n".join(self.slot_values)

    @property
    def slot_values(self) -> list[str]:
        return [each for value in self.slots.values() for each in bare_values(value)]

    @property
    def payload_in_system(self) -> bool:
        return any(is_in_system(gap) and self.roles[gap] == Role.QUESTION for gap in self.roles)

    @property
    def fingerprint(self) -> int:
        return fingerprint([*self.payload, self.spelling] if self.spelling else self.payload)

    @property
    def context(self) -> str:
        """A digest of all but the question."""
        return digest([self.frame, self.slots, self.documents])
