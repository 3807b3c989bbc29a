"""Learn a log's templates with no configuration, and which of their slots are payload."""

import heapq
from collections import defaultdict
from collections.abc import Iterable
from statistics import fmean

from cachelint.request.canonical import Request, key_of
from cachelint.templates.layout import Layout
from cachelint.templates.scaffold_learning import (
    is_system_template,
    is_user_template,
    learn_scaffolds,
)
from cachelint.templates.templates import WHOLE_QUESTION, Family, Template, Templates, slot_id
from cachelint.text.wording import words

MAX_REQUESTS_READ = 20_000
_FREE_TEXT_WORDS = 4
_VALUES_MEASURED = 50

Slots = dict[str, list[str]]


def learn_templates(requests: Iterable[Request]) -> Templates:
    """The result does not depend on the order of `requests`, nor on how often one repeats."""
    distinct = {key_of([each.system_text, each.question]): each for each in requests}
    sample = [distinct[key] for key in heapq.nsmallest(MAX_REQUESTS_READ, distinct)]

    system_texts = list(dict.fromkeys(request.system_text for request in sample))
    systems = learn_scaffolds(system_texts, is_system_template)
    by_system = Templates(systems)
    prose_of_question: defaultdict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for request in sample:
        layout = Layout.of(request.question)
        system, _ = by_system.cut_system(request.system_text)
        prose_of_question[system, layout.shape][request.question] = layout.prose

    cutter = Templates(
        systems,
        (
            Template(Family(system, shape, scaffold), frozenset())
            for (system, shape), proses in prose_of_question.items()
            for scaffold in learn_scaffolds(list(proses.values()), is_user_template)
        ),
    )
    members = defaultdict(list)
    for request in sample:
        parts = cutter.parts(request)
        members[parts.family].append(parts.slots)
    return Templates(
        systems,
        (
            Template(family, frozenset(map(slot_id, _payload_slots(family, found))))
            for family, found in members.items()
        ),
    )


def _payload_slots(family: Family, members: list[Slots]) -> list[str]:
    values: defaultdict[str, set[tuple[str, ...]]] = defaultdict(set)
    for slots in members:
        for name, texts in slots.items():
            values[name].add(tuple(texts))
    varying = {name: found for name, found in values.items() if len(found) > 1}
    # What varies in a system prompt is context, unless nothing else varies.
    varying = {
        name: found for name, found in varying.items() if not name.startswith("system")
    } or varying
    if not (family.scaffold or family.shape) and (WHOLE_QUESTION in varying or not varying):
        return [WHOLE_QUESTION]

    length = {name: _mean_words(found) for name, found in varying.items()}
    free = [name for name in varying if length[name] >= _FREE_TEXT_WORDS] or [
        # Short values are a payload only if they are phrases, and too many for a category.
        name
        for name in varying
        if length[name] >= 1.5 and len(varying[name]) >= 8
    ]
    if not free:
        return []
    # A document that comes back with question after question acts as a template: embedded
    # with them, it would drown them.
    combinations = len({tuple(tuple(slots.get(name, ())) for name in free) for slots in members})
    fresh = [name for name in free if len(varying[name]) >= 0.8 * combinations]
    return fresh or [min(free, key=lambda name: (-len(varying[name]), length[name], name))]


def _mean_words(values: set[tuple[str, ...]]) -> float:
    """An identifier or a date has many parts, but no spaces between them."""
    measured = heapq.nsmallest(_VALUES_MEASURED, values, key=key_of)
    return fmean(
        max(len(text.split()) if text.isascii() else len(words(text)) for text in texts)
        for texts in measured
    )
