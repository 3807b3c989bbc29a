"""What a result was computed on, and what it was not."""

from dataclasses import dataclass, field

from cachelint.log.schema.gateway import Gateway
from cachelint.log.unreadable import Unreadable
from cachelint.log.window import Window


@dataclass
class LeftOut:
    """What a source holds that is in no result, beside the rows that are unreadable."""

    files: list[str] = field(default_factory=list)
    """In a folder that was named, and in no format that can be read. They may hold requests."""
    other_files: list[str] = field(default_factory=list)
    """Plainly no logs: labels, documents, and a table format's bookkeeping."""
    rows: dict[str, int] = field(default_factory=dict)
    """By reason. They are no requests for text, so they can hide no wrong hit."""
    cells: dict[str, int] = field(default_factory=dict)
    """By field. Each could not be read and counts as blank, while its row is used."""


@dataclass(frozen=True)
class Coverage:
    source: str
    window: Window
    models: tuple[str, ...]
    requests: int
    hits: int
    gateway: Gateway = field(default_factory=Gateway)
    unreadable: Unreadable = field(default_factory=Unreadable)
    left_out: LeftOut = field(default_factory=LeftOut)
    uncached: bool = False
    """The log has no hit column and no sign of a cache, so every answer was taken as fresh."""
    tenants: tuple[str, ...] = ()
    users: tuple[str, ...] = ()
    """Like `models`, those that the requests were selected by."""
