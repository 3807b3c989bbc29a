"""Templates as a policy file keeps them: hashes, lengths and one initial a phrase."""

from typing import Any

from cachelint.request.canonical import Request, digest
from cachelint.templates.parts import Extraction, Role
from cachelint.templates.prompt import Prompt, folded
from cachelint.templates.scaffold import Phrase, Scaffold, scaffold_id
from cachelint.templates.templates import Family, Roles, Templates

_VERSION = 2


class Version1Templates(Templates):
    """Their hashes are of folded text. What folding loses is compared beside the parts."""

    def prompt(self, request: Request) -> Prompt:
        systems = (folded(each.text) for each in request.messages if each.role == "system")
        return Prompt(" ".join(systems), (), folded(request.question))

    def extract(self, request: Request) -> Extraction:
        parts, exact = super().extract(request), Prompt.of(request)
        system = None if parts.payload_in_system else exact.system
        is_folded = self.prompt(request).question == exact.question and system is not None
        return parts._replace(
            frame=digest([parts.frame, system]),
            spelling="" if is_folded else digest([exact.system, exact.question]),
        )


def templates_table(templates: Templates) -> dict[str, Any]:
    families = [
        {
            "workload": family.workload,
            "system": family.system,
            "shape": family.shape,
            "scaffold": _written(family.scaffold) if family.scaffold else "",
            "roles": {gap: str(role) for gap, role in sorted(roles.items())},
        }
        for family, roles in templates.roles.items()
        if family.scaffold or roles != family.default_roles
    ]
    return {
        "version": 1 if isinstance(templates, Version1Templates) else _VERSION,
        "systems": list(map(_written, templates.systems.scaffolds)),
        "families": sorted(families, key=lambda family: family["workload"]),
    }


def templates_in(table: dict[str, Any]) -> Templates:
    kind = {1: Version1Templates, _VERSION: Templates}[table.get("version", 1)]
    roles = {_family(entry): _roles(entry) for entry in table["families"]}
    return kind(map(_scaffold, table["systems"]), roles)


def _family(entry: dict[str, Any]) -> Family:
    scaffold = _scaffold(entry["scaffold"]) if entry["scaffold"] else None
    return Family(entry["system"], entry["shape"], scaffold)


def _roles(entry: dict[str, Any]) -> Roles:
    if "payload" in entry:
        return dict.fromkeys(entry["payload"], Role.QUESTION)
    return {gap: Role(role) for gap, role in entry["roles"].items()}


def _written(scaffold: Scaffold) -> str:
    phrases = (
        f"{each.length}:{each.initial.encode().hex()}:{each.digest}" for each in scaffold.phrases
    )
    return " ".join([f"{scaffold.head or '-'}/{scaffold.id}", *phrases])


def _scaffold(text: str) -> Scaffold:
    names, *written = text.split()
    head, _, name = names.partition("/")
    phrases = tuple(
        Phrase(int(size), bytes.fromhex(start).decode(), digest)
        for size, start, digest in (phrase.split(":") for phrase in written)
    )
    return Scaffold(phrases, head.strip("-"), name or scaffold_id(phrases))
