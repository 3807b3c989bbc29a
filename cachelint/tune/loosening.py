"""Which of a workload's slots and documents a cache can leave out of its key."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, get_args

from cachelint.templates.parts import DocumentsMatch, Extraction, stored_name

_MOST_SLOTS = 8
_STRICTEST_FIRST: tuple[DocumentsMatch, ...] = get_args(DocumentsMatch)


@dataclass(frozen=True)
class Loosening:
    slots: frozenset[str] = frozenset()
    """Those that are ignored."""
    documents: DocumentsMatch = "ordered"

    @property
    def settings(self) -> dict[str, Any]:
        settings: dict[str, Any] = {}
        if self.slots:
            settings["ignore_slots"] = tuple(sorted(self.slots))
        if self.documents != "ordered":
            settings["documents"] = self.documents
        return settings

    @property
    def strictness(self) -> int:
        return -len(self.slots) - _STRICTEST_FIRST.index(self.documents)


def loosest(extractions: Iterable[Extraction]) -> Loosening:
    """Only what varies: where a slot holds one value, nothing shows that it is harmless."""
    values, documents = defaultdict(set), set()
    for extraction in extractions:
        documents.add(extraction.documents)
        for gap, value in extraction.slots.items():
            values[stored_name(gap)].add(value)
    varying = [name for name in values if len(values[name]) > 1]
    varying.sort(key=lambda name: (-len(values[name]), name))
    return Loosening(
        frozenset(varying[:_MOST_SLOTS]), "ignore" if len(documents) > 1 else "ordered"
    )


def best_loosening(limit: Loosening, worth: Callable[[Loosening], float]) -> Loosening:
    """From `limit`, change one thing at a time while that helps. Of equals, the stricter wins.

    So a date that does not matter is ignored, while a plan that does stays in the key.
    """
    ranks: dict[Loosening, tuple[float, int]] = {}

    def rank(loosening: Loosening) -> tuple[float, int]:
        if loosening not in ranks:
            ranks[loosening] = worth(loosening), loosening.strictness
        return ranks[loosening]

    current = limit
    while (better := max(current, *_neighbours(current, limit), key=rank)) != current:
        current = better
    return current


def _neighbours(current: Loosening, limit: Loosening) -> Iterator[Loosening]:
    for slot in sorted(limit.slots):
        yield replace(current, slots=current.slots ^ {slot})
    if limit.documents != "ordered":
        for documents in _STRICTEST_FIRST:
            yield replace(current, documents=documents)
