"""Learn a log's templates with no configuration, and the role of each of their gaps."""

import heapq
from collections import defaultdict
from collections.abc import Iterable

from cachelint.request.canonical import Request, key_of
from cachelint.templates.layout import Layout
from cachelint.templates.parts import Gaps, gap_id
from cachelint.templates.prompt import Prompt
from cachelint.templates.roles import learn_roles
from cachelint.templates.scaffold_learning import (
    is_system_template,
    is_user_template,
    learn_scaffolds,
)
from cachelint.templates.templates import Family, Roles, Templates

MAX_REQUESTS_READ = 20_000


def learn_templates(requests: Iterable[Request]) -> Templates:
    """The result does not depend on the order of `requests`, nor on how often one repeats."""
    distinct = {key_of(tuple(prompt)): prompt for prompt in map(Prompt.of, requests)}
    sample = [distinct[key] for key in heapq.nsmallest(MAX_REQUESTS_READ, distinct)]

    system_texts = list(dict.fromkeys(prompt.system for prompt in sample))
    systems = learn_scaffolds(system_texts, is_system_template)
    cutter = Templates(systems, {family: {} for family in _families(Templates(systems), sample)})

    members = defaultdict(list)
    for prompt in sample:
        filled = cutter.fill(prompt)
        members[filled.family].append(filled.gaps)
    return Templates(systems, {family: _roles(family, gaps) for family, gaps in members.items()})


def _families(by_system: Templates, prompts: list[Prompt]) -> Iterable[Family]:
    """The scaffolds of the users' messages, among those with one system prompt and JSON shape."""
    prose_of_question: defaultdict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for prompt in prompts:
        layout = Layout.of(prompt.question)
        system = by_system.cut_system(prompt.system).family
        prose_of_question[system, layout.shape][prompt.question] = layout.prose
    for (system, shape), proses in prose_of_question.items():
        for scaffold in learn_scaffolds(list(proses.values()), is_user_template):
            yield Family(system, shape, scaffold)


def _roles(family: Family, members: list[Gaps]) -> Roles:
    roles = learn_roles(members, is_bare=not (family.scaffold or family.shape))
    return {gap_id(name): role for name, role in roles.items()}
