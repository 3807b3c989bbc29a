"""What each gateway writes. Each is one file in `gateways/`, for both engines."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from cachelint.common.toml_file import read_toml
from cachelint.errors import InputError
from cachelint.log.schema.fields import plain_name

STANDARD = "standard"


@dataclass(frozen=True)
class Gateway:
    id: str = STANDARD
    name: str = ""
    recognised_by: list[list[str]] = field(default_factory=list)
    """Any one of these sets of columns."""
    fields: Mapping[str, str | list[str]] = field(default_factory=dict)
    """In the language of `--map`. An empty list rules out a column of the field's own name."""
    skip: list[str] = field(default_factory=list)
    """Rows that are deleted, or no call for text."""
    failed: list[str] = field(default_factory=list)
    """A miss that failed wrote no entry."""
    row_key: list[str] = field(default_factory=list)
    """The columns in which the versions of one row are equal."""
    row_version: str = ""
    table: str = ""
    """Its table in PostgreSQL or SQLite."""
    query: str = ""
    """SQL that gives the log, where `table` has only part of it."""
    cut_tables: list[str] = field(default_factory=list)
    """Tables that look the same, but shorten bodies without a mark."""
    bodies_advice: str = "Turn on the logging of bodies."
    hits_advice: str = ""
    cut_advice: str = "Have the logger keep whole bodies."
    """Why it logs some requests only in part, and what would end that."""


@cache
def gateways() -> dict[str, Gateway]:
    paths = sorted(Path(__file__).with_name("gateways").glob("*.toml"))
    return {path.stem: Gateway(path.stem, **read_toml(path)) for path in paths}


def recognise(columns: Collection[str], chosen: str | None = None) -> Gateway:
    present = set(map(plain_name, columns))
    looks_standard = {"model", "cachehit", "requestbody"} <= present
    if chosen == STANDARD or (looks_standard and not chosen):
        return Gateway()
    if chosen:
        if chosen not in gateways():
            known = ", ".join([STANDARD, *gateways()])
            raise InputError(f"There is no gateway {chosen!r}. Pick from {known}.")
        return gateways()[chosen]
    fits = [
        (len(names), gateway)
        for gateway in gateways().values()
        for names in gateway.recognised_by
        if present.issuperset(map(plain_name, names))
    ]
    # The gateway that is known by the most columns is the surest match.
    _, best = max(fits, key=lambda fit: fit[0], default=(0, Gateway()))
    return best


def known_headers() -> set[str]:
    return {name for each in gateways().values() for names in each.recognised_by for name in names}
