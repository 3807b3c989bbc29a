"""A result laid out once, for every output format."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import Any, Literal, NamedTuple, Protocol

Tone = Literal["plain", "bad", "warn", "good", "dim", "strong", "removed", "added"]


NextCommand = Callable[..., str]
"""From a command's name and arguments to the line that runs it on the same log."""


class NextCommandWithPolicy(Protocol):
    def __call__(
        self,
        command: str,
        *arguments: str,
        policy: str | None = None,
        threshold: float | None = None,
    ) -> str:
        """`policy` is the name of one that the result has, and `threshold` replaces its own."""


class Span(NamedTuple):
    text: str
    tone: Tone = "plain"


Cell = str | Span


@dataclass(frozen=True)
class Table:
    headers: list[str]
    rows: list[list[Cell]]
    title: str = ""
    text_columns: frozenset[int] = frozenset({0})
    """The others hold figures, and are aligned right."""


class Paragraph:
    def __init__(self, *parts: Cell, indent: int = 0, label: str = "") -> None:
        """`label` stands in the indent of the first line."""
        self.spans = [as_span(part) for part in parts]
        self.indent = indent
        self.label = label


@dataclass(frozen=True)
class Lines:
    """Lines that must not be wrapped: a text plot, or a command to copy."""

    lines: list[list[Cell]]


Block = Table | Paragraph | Lines | None
"""`None` is a blank line."""


class Metric(NamedTuple):
    """One value of a gauge. `name` comes after `cachelint_`. A value of `None` is left out."""

    name: str
    help: str
    value: float | None
    labels: Mapping[str, str | None] = MappingProxyType({})


@dataclass(frozen=True)
class View:
    blocks: list[Block]
    document: dict[str, Any]
    """For JSON."""
    records: list[dict[str, Any]]
    """For CSV."""
    fields: list[str] = field(default_factory=list)
    """The CSV header, where there may be no records."""
    warnings: list[str] = field(default_factory=list)
    """For standard error, in the formats that have no place for `blocks`."""
    metrics: list[Metric] = field(default_factory=list)
    """For Prometheus."""


def as_span(cell: Cell) -> Span:
    return cell if isinstance(cell, Span) else Span(cell)
