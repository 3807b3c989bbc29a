"""Split a request into payload and context, losing nothing: layer one of the fix."""

import sys
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from cachelint.request.canonical import Request, digest
from cachelint.templates.fingerprint import fingerprint
from cachelint.templates.layout import Layout
from cachelint.templates.scaffold import Cut, Scaffold, ScaffoldIndex

WHOLE_QUESTION = "user 0"
_NO_SLOTS: dict[str, list[str]] = {}


@lru_cache(maxsize=4096)
def slot_id(name: str) -> str:
    """A slot's name holds JSON keys, which are users' text, so a template keeps only this."""
    return digest(name)[:12]


class Family(NamedTuple):
    """What a template is recognised by."""

    system: str
    """The id of the system prompt's scaffold, or else a digest of all of it."""
    shape: str
    scaffold: Scaffold | None

    @property
    def workload(self) -> str:
        return digest([self.system, self.shape, self.scaffold and self.scaffold.id])[:6]


def default_slots(family: Family) -> frozenset[str]:
    """An unknown JSON scaffold would drown its payload, so all of it is compared exactly."""
    return frozenset(() if family.shape else [slot_id(WHOLE_QUESTION)])


class Template(NamedTuple):
    family: Family
    payload_slots: frozenset[str]


class Parts(NamedTuple):
    """A request cut at its slots, before any has been called payload."""

    family: Family
    slots: dict[str, list[str]]
    """Slots in prose are named `system 0`, `user 0`, `user 1`; those in JSON by their path."""
    system_cut: Cut
    user_cut: Cut
    layout: Layout


class Extraction(NamedTuple):
    workload: str
    payload: tuple[str, ...]
    """The free text that varies. Only this is embedded."""
    context: str
    """A digest of everything else."""
    other_slots: dict[str, list[str]]
    """The slots that went into the context, such as `$.targetLanguage`."""
    payload_slots: tuple[str, ...]
    has_json: bool
    has_scaffold: bool

    @property
    def text(self) -> str:
        return "\n".join(filter(None, self.payload))

    @property
    def variable_text(self) -> str:
        """The payload or, where no slot holds free text, what the slots hold."""
        return self.text or "\n".join(text for slot in self.other_slots.values() for text in slot)

    @property
    def payload_in_system(self) -> bool:
        return any(name.startswith("system") for name in self.payload_slots)

    @property
    def fingerprint(self) -> int:
        return fingerprint(self.payload)


class Templates:
    """The templates of a log. `learn_templates` finds them."""

    def __init__(
        self, systems: Iterable[Scaffold] = (), templates: Iterable[Template] = ()
    ) -> None:
        self.systems = ScaffoldIndex(systems)
        self.payload_slots = dict(templates)
        scaffolds = defaultdict(list)
        for system, shape, scaffold in self.payload_slots:
            if scaffold:
                scaffolds[system, shape].append(scaffold)
        self._scaffolds = {key: ScaffoldIndex(found) for key, found in scaffolds.items()}
        self._no_scaffolds = ScaffoldIndex(())
        self.cut_system = lru_cache(maxsize=1024)(self._cut_system)
        self._shared_names = lru_cache(maxsize=4096)(lambda names: names)
        self._workload = lru_cache(maxsize=4096)(lambda family: family.workload)

    def parts(self, request: Request) -> Parts:
        system, system_cut = self.cut_system(request.system_text)
        layout = Layout.of(request.question)
        shape = layout.shape
        scaffold, cut = self._scaffolds.get((system, shape), self._no_scaffolds).cut(layout.prose)
        slots = {
            f"{role} {number}": [value.strip(" ")]
            for role, values in (("system", system_cut.slots), ("user", cut.slots))
            for number, value in enumerate(values)
        }
        if layout.values:
            slots |= layout.strings()
        return Parts(Family(system, shape, scaffold), slots, system_cut, cut, layout)

    def extract(self, request: Request) -> Extraction:
        """Two requests get the same context and payload exactly when their keys are equal."""
        parts = self.parts(request)
        wanted = self.payload_slots.get(parts.family)
        if wanted is None:
            wanted = default_slots(parts.family)
        names = [name for name in parts.slots if slot_id(name) in wanted]

        def rest(role: str, cut: Cut) -> object:
            return cut.missing, [
                _padding(value) if f"{role} {number}" in names else value
                for number, value in enumerate(cut.slots)
            ]

        # System messages are cut as one text; their lengths keep the borders between them.
        several_systems = sum(message.role == "system" for message in request.messages) > 1
        question = request.question_index
        others = [
            message.with_text(
                (several_systems and len(message.text))
                if message.role == "system"
                else (index == question or message.text)
            )
            for index, message in enumerate(request.messages)
        ]
        system, _, scaffold = parts.family
        context = [
            [system, rest("system", parts.system_cut)],
            [scaffold and scaffold.id, rest("user", parts.user_cut)],
            [parts.layout.without(set(names)), others, request.settings],
        ]
        return Extraction(
            self._workload(parts.family),
            tuple(text for name in names for text in parts.slots[name]),
            sys.intern(digest(context)),
            {name: texts for name, texts in parts.slots.items() if name not in names} or _NO_SLOTS,
            self._shared_names(tuple(names)),
            bool(parts.layout.values),
            scaffold is not None,
        )

    def _cut_system(self, text: str) -> tuple[str, Cut]:
        scaffold, cut = self.systems.cut(text)
        return (scaffold.id, cut) if scaffold else (digest(text), Cut(()))


def _padding(value: str) -> list[bool]:
    """What stripping a slot would lose."""
    return [value.startswith(" "), value.endswith(" ")]
