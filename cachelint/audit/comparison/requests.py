"""Pair each part of one request with the same part of another.

Whenever two requests have different keys, at least one part says that it differs.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from cachelint.audit.comparison.parts import Kind, Mask, Part, PartMaker
from cachelint.log.traffic import Traffic
from cachelint.request.canonical import Message, Request
from cachelint.request.embedded_json import dump_json
from cachelint.templates.layout import JSON_MARK, Layout
from cachelint.templates.parts import EARLIER, Extraction, Role
from cachelint.templates.prompt import Prompt

_WORDS_THAT_NAME_A_SLOT = 4
_SHORT_VALUE = 20
_QUESTION_MARK, _DOCUMENTS_MARK, _SLOT_MARK = "<question>", "<documents>", "<slot>"
_JSON_MARK = "<JSON>"
_BORDER = re.compile(rf"\n|(?<=[.?!]) |{_QUESTION_MARK}|{_DOCUMENTS_MARK}|{_SLOT_MARK}")


@dataclass(frozen=True)
class Comparison:
    parts: list[Part]
    """Every part that either request has, in the order of `Kind`."""

    @property
    def questions(self) -> list[Part]:
        """One, or one for each JSON field that holds the question. They may be unchanged."""
        return [part for part in self.parts if part.kind == Kind.QUESTION]

    @property
    def other_differences(self) -> list[Part]:
        return [part for part in self.parts if part.kind != Kind.QUESTION and part.differs]

    @property
    def unchanged(self) -> list[Part]:
        """The parts beside the question that are the same in both."""
        return [part for part in self.parts if part.kind != Kind.QUESTION and not part.differs]


class _Side(NamedTuple):
    request: Request
    extraction: Extraction
    prompt: Prompt
    layout: Layout

    @classmethod
    def of(cls, request: Request, extraction: Extraction) -> "_Side":
        return cls(request, extraction, Prompt.of(request), Layout.of(request.question))


def compare_logged(traffic: Traffic, cached: int, new: int, mask: Mask | None = None) -> Comparison:
    """Of two places in `traffic.requests`."""
    requests, extractions = traffic.requests, traffic.extractions
    return compare(requests[cached], requests[new], extractions[cached], extractions[new], mask)


def compare(
    cached: Request,
    new: Request,
    cached_extraction: Extraction,
    new_extraction: Extraction,
    mask: Mask | None = None,
) -> Comparison:
    """`mask` is applied to all of the users' text, and to titles that quote it."""
    make = PartMaker(mask)
    sides = [_Side.of(cached, cached_extraction), _Side.of(new, new_extraction)]
    both_hold_json = all(side.layout.values for side in sides)
    found = [
        *(_message_by_field(make, sides) if both_hold_json else _message_as_prose(make, sides)),
        *_template_and_slots(make, sides, [side.prompt.system for side in sides], in_system=True),
        make.documents(cached_extraction.documents, new_extraction.documents),
        *_other_messages(make, sides),
        *_settings(make, cached, new),
    ]
    parts = [part for part in found if part.differs or part.cached]
    if cached.key != new.key and not any(part.differs for part in parts):
        note = "the same text, with other spacing, JSON structure or order of messages"
        parts.append(Part(Kind.LAYOUT, "Layout", True, [], [], note))
    return Comparison(sorted(parts, key=lambda part: list(Kind).index(part.kind)))


def _message_as_prose(make: PartMaker, sides: list[_Side]) -> Iterator[Part]:
    cached, new = (side.extraction for side in sides)
    if not (cached.text and new.text):
        # With no free text in it, the whole message is what was asked.
        yield make.text(Kind.QUESTION, "Question", *(side.prompt.question for side in sides))
        return
    yield make.text(Kind.QUESTION, "Question", cached.text, new.text)
    messages = [side.prompt.question for side in sides]
    yield from _template_and_slots(make, sides, messages, in_system=False)


def _message_by_field(make: PartMaker, sides: list[_Side]) -> Iterator[Part]:
    ours, theirs = (side.layout.leaves() for side in sides)
    roles = {**sides[0].extraction.roles, **sides[1].extraction.roles}
    prose_questions = [_outside_json(side) for side in sides]
    if any(prose_questions):
        yield make.text(Kind.QUESTION, "Question", *prose_questions)
    has_question = any(side.extraction.text for side in sides)
    for path in ours | theirs:
        values = ours.get(path, []), theirs.get(path, [])
        if all(side.extraction.roles.get(path) == Role.DOCUMENTS for side in sides):
            continue
        name = make.mask(_field_name(path))
        if roles.get(path) == Role.QUESTION or (not has_question and values[0] != values[1]):
            yield make.field(Kind.QUESTION, f"Question, in {name}", path, *values)
        else:
            yield make.field(Kind.FIELD, f"Field {name}", path, *values)
    if any(side.layout.prose.strip(JSON_MARK) for side in sides):
        prose = [side.layout.prose.replace(JSON_MARK, _JSON_MARK) for side in sides]
        yield from _template_and_slots(make, sides, prose, in_system=False)


def _outside_json(side: _Side) -> str:
    """What of the question stands in prose, and not in a field."""
    roles, leaves = side.extraction.roles, side.layout.leaves()
    in_fields = {
        text for path in leaves if roles.get(path) == Role.QUESTION for text in leaves[path]
    }
    prose = [text for text in side.extraction.payload if text not in in_fields]
    return "\n".join(text.replace(JSON_MARK, _JSON_MARK) for text in prose if text.strip(JSON_MARK))


def _template_and_slots(
    make: PartMaker, sides: list[_Side], texts: list[str], in_system: bool
) -> Iterator[Part]:
    """Of the system prompt, or of the user's message."""
    cached, new = (side.extraction for side in sides)
    if in_system:
        title, prefix = "System prompt", "system "
        same_gaps = same_template = cached.system_template == new.system_template
    else:
        title, prefix = "Text around the question", "user "
        same_gaps, same_template = cached.workload == new.workload, cached.frame == new.frame
    # A slot of another template is no counterpart, so it stays in its text.
    shared_slots = [name for name in cached.slots if name in new.slots] if same_gaps else []
    names = [name for name in shared_slots if name.startswith(prefix)]
    templates = []
    lead_ins: dict[str, str] = {}
    for side, text in zip(sides, texts, strict=True):
        for documents in side.extraction.documents:
            text, _ = _cut_out(text, documents, _DOCUMENTS_MARK)
        if not in_system or side.extraction.payload_in_system:
            for question in side.extraction.payload:
                text, _ = _cut_out(text, question.replace(JSON_MARK, _JSON_MARK), _QUESTION_MARK)
        for name in names:
            text, before = _cut_out(text, side.extraction.slots[name], _SLOT_MARK)
            lead_ins[name] = lead_ins.get(name) or _BORDER.split(before)[-1]
        templates.append(text)

    for name in names:
        values = (side.extraction.slots[name] for side in sides)
        words = make.mask(lead_ins[name]).split()[-_WORDS_THAT_NAME_A_SLOT:]
        slot_title = f'Slot after "{" ".join(words)}"' if words else f"Slot {name}"
        yield make.value(Kind.SLOT, slot_title, lead_ins[name], *values)
    if same_template:  # A value may have been cut out at a place where it also stands by chance.
        templates[0] = templates[1]
    if any(template != _QUESTION_MARK for template in templates):
        yield make.text(Kind.TEMPLATE, title, *templates)


def _cut_out(text: str, value: str, mark: str) -> tuple[str, str]:
    """With `mark` in the place of `value`, and what stands before it."""
    if not value:
        return text, ""
    start = text.find(value)
    if len(value) < _SHORT_VALUE:  # "de" is in "decide" too.
        as_a_word = re.search(rf"(?<!\w){re.escape(value)}(?!\w)", text)
        start = as_a_word.start() if as_a_word else start
    if start < 0:
        return text, ""
    return text[:start] + mark + text[start + len(value) :], text[:start]


def _other_messages(make: PartMaker, sides: list[_Side]) -> Iterator[Part]:
    earlier, later, attached = zip(*map(_turns_and_attachments, sides), strict=True)
    yield make.turns("Earlier turns", *earlier)
    yield make.turns("Turns after the question", *later)
    yield make.text(Kind.ATTACHMENTS, "Attachments", *("\n".join(each) for each in attached))


def _turns_and_attachments(side: _Side) -> tuple[list[str], list[str], list[str]]:
    """The turns before the question, those after it, and what the other messages carry."""
    messages = side.request.messages
    last = len(messages) if side.request.question_index is None else side.request.question_index
    is_extracted = side.extraction.roles.get(EARLIER) in (Role.DOCUMENTS, Role.QUESTION)
    first = last - len(side.prompt.earlier) if is_extracted else last
    earlier, later, attached = [], [], []
    for at, message in enumerate(messages):
        if message.role == "system" or first <= at <= last:
            attached += _carried(message)
        else:
            turn = " ".join(filter(None, [f"{message.role}:", message.text, *_carried(message)]))
            if at < first:
                earlier.append(turn)
            else:
                later.append(turn)
    return earlier, later, attached


def _carried(message: Message) -> list[str]:
    media = [f"media {digest[:12]}" for digest in message.media]
    return list(filter(None, [*message.tool_traffic, *media, message.extra]))


def _settings(make: PartMaker, cached: Request, new: Request) -> Iterator[Part]:
    for name in sorted(cached.settings | new.settings):
        ours, theirs = (_setting_leaves(request, name) for request in (cached, new))
        paths = list(ours | theirs)
        if ours == theirs and cached.settings.get(name) != new.settings.get(name):
            # An empty list has no field to show the difference in.
            ours, theirs = (
                {name: [dump_json(each.settings[name])] if name in each.settings else []}
                for each in (cached, new)
            )
            paths = [name]
        for path in paths:
            title = f"Setting {make.mask(_field_name(path))}"
            yield make.field(Kind.SETTING, title, path, ours.get(path, []), theirs.get(path, []))


def _setting_leaves(request: Request, name: str) -> dict[str, list[str]]:
    if name not in request.settings:
        return {}
    return Layout("", [{name: request.settings[name]}]).leaves()


def _field_name(path: str) -> str:
    return path.removeprefix("$.")
