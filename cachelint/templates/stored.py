"""Templates as a policy file keeps them: hashes, lengths and one initial a phrase."""

from typing import Any

from cachelint.templates.scaffold import Phrase, Scaffold
from cachelint.templates.templates import Family, Template, Templates, default_slots


def templates_table(templates: Templates) -> dict[str, Any]:
    families = [
        {
            "workload": family.workload,
            "system": family.system,
            "shape": family.shape,
            "scaffold": _written(family.scaffold) if family.scaffold else "",
            "payload": sorted(slots),
        }
        for family, slots in templates.payload_slots.items()
        if family.scaffold or slots != default_slots(family)
    ]
    return {
        "systems": list(map(_written, templates.systems.scaffolds)),
        "families": sorted(families, key=lambda family: family["workload"]),
    }


def templates_in(table: dict[str, Any]) -> Templates:
    def template(entry: dict[str, Any]) -> Template:
        scaffold = _scaffold(entry["scaffold"]) if entry["scaffold"] else None
        return Template(
            Family(entry["system"], entry["shape"], scaffold), frozenset(entry["payload"])
        )

    return Templates(map(_scaffold, table["systems"]), map(template, table["families"]))


def _written(scaffold: Scaffold) -> str:
    phrases = (
        f"{each.length}:{each.initial.encode().hex()}:{each.digest}" for each in scaffold.phrases
    )
    return " ".join([scaffold.head or "-", *phrases])


def _scaffold(text: str) -> Scaffold:
    head, *phrases = text.split()
    parts = (phrase.split(":") for phrase in phrases)
    return Scaffold(
        tuple(
            Phrase(int(size), bytes.fromhex(start).decode(), digest)
            for size, start, digest in parts
        ),
        head.strip("-"),
    )
