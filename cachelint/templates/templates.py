"""Split a request into its parts, losing nothing: layer one of the fix."""

import sys
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import NamedTuple

from cachelint.request.canonical import Request, digest
from cachelint.templates.layout import Layout
from cachelint.templates.parts import (
    BETWEEN_VALUES,
    EARLIER,
    WHOLE_QUESTION,
    Extraction,
    Gaps,
    Role,
    gap_id,
    is_in_system,
)
from cachelint.templates.prompt import Prompt, folded
from cachelint.templates.scaffold import Cut, Scaffold, ScaffoldIndex

_PADDING = " \n"
_NO_SLOTS: dict[str, str] = {}

Roles = Mapping[str, Role]
"""By `gap_id`. A gap with no role is compared exactly."""


class Family(NamedTuple):
    """What a template is recognised by."""

    system: str
    """The id of the system prompt's scaffold, or else a digest of all of it."""
    shape: str
    scaffold: Scaffold | None

    @property
    def workload(self) -> str:
        return digest([self.system, self.shape, self.scaffold and self.scaffold.id])[:6]

    @property
    def default_roles(self) -> Roles:
        """An unknown JSON scaffold would drown its question, so all of it is compared exactly."""
        return {} if self.shape else {gap_id(WHOLE_QUESTION): Role.QUESTION}


class SystemCut(NamedTuple):
    family: str
    cut: Cut
    constant: str
    """A digest of the text around the gaps, white space and all."""


class Filled(NamedTuple):
    """A request cut at its gaps, before any has been given its role."""

    family: Family
    gaps: Gaps
    system: SystemCut
    user_cut: Cut
    layout: Layout


class Templates:
    """The templates of a log. `learn_templates` finds them."""

    def __init__(
        self, systems: Iterable[Scaffold] = (), roles: Mapping[Family, Roles] | None = None
    ) -> None:
        self.systems = ScaffoldIndex(systems)
        self.roles = dict(roles or {})
        scaffolds = defaultdict(list)
        for system, shape, scaffold in self.roles:
            if scaffold:
                scaffolds[system, shape].append(scaffold)
        self._scaffolds = {key: ScaffoldIndex(found) for key, found in scaffolds.items()}
        self._no_scaffolds = ScaffoldIndex(())
        self.cut_system = lru_cache(maxsize=1024)(self._cut_system)
        self._named_roles = lru_cache(maxsize=4096)(self._name_roles)

    def prompt(self, request: Request) -> Prompt:
        return Prompt.of(request)

    def fill(self, prompt: Prompt) -> Filled:
        system = self.cut_system(prompt.system)
        layout = Layout.of(prompt.question)
        shape = layout.shape
        index = self._scaffolds.get((system.family, shape), self._no_scaffolds)
        scaffold, cut = index.cut(layout.prose)
        gaps = {
            f"{message} {number}": [value.strip(_PADDING)]
            for message, values in (("system", system.cut.gaps), ("user", cut.gaps))
            for number, value in enumerate(values)
        }
        gaps[EARLIER] = list(prompt.earlier) or [""]
        if layout.values:
            gaps |= layout.leaves()
        return Filled(Family(system.family, shape, scaffold), gaps, system, cut, layout)

    def extract(self, request: Request) -> Extraction:
        """Two requests get the same context and fingerprint exactly when their keys are equal."""
        prompt = self.prompt(request)
        filled = self.fill(prompt)
        family, gaps = filled.family, filled.gaps
        roles = self._named_roles(family, tuple(gaps))
        texts: defaultdict[Role, list[str]] = defaultdict(list)
        slots = {}
        for name, role in roles.items():
            if role in (Role.SLOT, Role.HARMLESS):
                slots[name] = BETWEEN_VALUES.join(gaps[name])
            elif role in (Role.DOCUMENTS_THEN_QUESTION, Role.QUESTION_THEN_DOCUMENTS):
                question, documents = _own_line(gaps[name][0], role)
                texts[Role.QUESTION].append(question)
                texts[Role.DOCUMENTS] += documents
            elif not (role == Role.TEMPLATE and is_in_system(name)):
                texts[role] += gaps[name]

        taken = {name for name, role in roles.items() if role != Role.TEMPLATE}
        system_template = [filled.system.constant, _rest("system", filled.system.cut, taken)]
        frame = [
            system_template,
            family.scaffold and _constant(family.scaffold),
            _rest("user", filled.user_cut, taken),
            [filled.layout.without(taken), filled.layout.spelling],
            prompt.other_messages(request, keep_earlier=EARLIER not in taken),
            request.settings,
        ]
        return Extraction(
            workload=_workload(family, _versions(roles, gaps)),
            payload=tuple(texts[Role.QUESTION]),
            slots=slots or _NO_SLOTS,
            documents=tuple(texts[Role.DOCUMENTS]),
            frame=sys.intern(digest(frame)),
            instructions=tuple(texts[Role.TEMPLATE]),
            system_template=sys.intern(digest(system_template)),
            roles=roles,
            has_json=bool(filled.layout.values),
            has_scaffold=family.scaffold is not None,
        )

    def _name_roles(self, family: Family, gaps: tuple[str, ...]) -> dict[str, Role]:
        roles = self.roles.get(family, family.default_roles)
        return {name: roles[gap_id(name)] for name in gaps if gap_id(name) in roles}

    def _cut_system(self, text: str) -> SystemCut:
        scaffold, cut = self.systems.cut(text)
        if scaffold:
            return SystemCut(scaffold.id, cut, _constant(scaffold))
        return SystemCut(digest(folded(text)), Cut(()), digest(text))


def _constant(scaffold: Scaffold) -> str:
    return "".join(phrase.digest for phrase in scaffold.phrases)


def _own_line(text: str, role: Role) -> tuple[str, list[str]]:
    """The question, and the documents beside it, if there are any."""
    if role == Role.QUESTION_THEN_DOCUMENTS:
        question, *documents = text.split("\n", 1)
    else:
        *documents, question = text.rsplit("\n", 1)
    return question, documents


def _rest(message: str, cut: Cut, taken: set[str]) -> object:
    """What is left of a message's gaps. Of one that was taken, that is what stripping lost."""
    return cut.missing, [
        _padding(value) if f"{message} {number}" in taken else value
        for number, value in enumerate(cut.gaps)
    ]


def _padding(value: str) -> list[str]:
    return [value.removesuffix(value.lstrip(_PADDING)), value.removeprefix(value.rstrip(_PADDING))]


def _versions(roles: Mapping[str, Role], gaps: Gaps) -> tuple[str, ...]:
    """Apps that share most of a system prompt differ in these."""
    return tuple(
        gaps[name][0] for name in roles if roles[name] == Role.TEMPLATE and is_in_system(name)
    )


@lru_cache(maxsize=4096)
def _workload(family: Family, versions: tuple[str, ...]) -> str:
    return digest([family.workload, versions])[:6] if versions else family.workload
