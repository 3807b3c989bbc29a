"""What a user says about the workloads, which overrules what was learned."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from cachelint.errors import InputError
from cachelint.request.canonical import Request
from cachelint.templates.parts import Role, gap_id
from cachelint.templates.templates import Templates

_ID_LENGTH = 6


@dataclass(frozen=True)
class Corrections:
    roles: Mapping[tuple[str, str], Role] = field(default_factory=dict)
    """By workload id and gap. An empty id stands for every workload that has the gap."""
    names: Mapping[str, str] = field(default_factory=dict)
    """By workload id."""

    @classmethod
    def parse(cls, parts: Mapping[str, str], names: Mapping[str, str]) -> "Corrections":
        """From `WORKLOAD:GAP=ROLE` and `WORKLOAD=NAME`. A workload's name ends in its id."""
        roles = {}
        for place, role in parts.items():
            if role not in list(Role):
                raise InputError(f"--part {place}: {role!r} is no role. Use {', '.join(Role)}.")
            prose, dollar, path = place.partition("$")
            workload, _, gap = prose.rpartition(":")
            roles[workload.strip()[-_ID_LENGTH:], gap.strip() + dollar + path] = Role(role)
        if len(set(names.values())) < len(names):
            raise InputError("--workload-name gives two workloads one name. Change one.")
        return cls(roles, {workload[-_ID_LENGTH:]: name for workload, name in names.items()})

    def applied(self, templates: Templates, requests: Iterable[Request]) -> Templates:
        """A workload that this window of the log lacks is passed over."""
        if not self.roles:
            return templates
        roles = {family: dict(found) for family, found in templates.roles.items()}
        gaps_of: dict[str, set[str]] = {}
        for request in requests:
            filled = templates.fill(templates.prompt(request))
            workload = templates.extract(request).workload
            gaps_of.setdefault(workload, set()).update(filled.gaps)
            for (named, gap), role in self.roles.items():
                if named in ("", workload) and gap in filled.gaps:
                    default = dict(filled.family.default_roles)
                    roles.setdefault(filled.family, default)[gap_id(gap)] = role
        for named, gap in self.roles:
            if named in gaps_of and gap not in gaps_of[named]:
                raise InputError(
                    f"--part: workload {named} has no gap {gap!r}. "
                    "`cachelint explain` lists the gaps of a hit."
                )
        return Templates(templates.systems.scaffolds, roles)
