"""Whether a hit's own documents hold what the served answer drew on."""

from collections.abc import Iterable
from enum import Enum, auto
from functools import lru_cache

from rapidfuzz import fuzz, process

from cachelint.templates.documents import pieces_of, unordered
from cachelint.text.terms import Rarity, Terms, is_number, terms_of

_FEWEST_TERMS_DRAWN = 2
_LESSER_SOURCE_SHARE = 0.35
_HELD_SHARE = 0.9
_EDITED_ABOVE = 80
_MOST_SOURCES = 5


@lru_cache(maxsize=4096)
def lines_of(documents: tuple[str, ...]) -> list[str]:
    """Documents that were joined into one line can only be told apart by their sentences."""
    lines = unordered(documents)
    return lines if len(lines) > 1 else sorted(pieces_of("".join(lines))) or lines


class Support(Enum):
    HELD = auto()
    UNKNOWN = auto()
    LACKING = auto()
    """The hit's documents lack the answer's main source, but share others with the origin's."""
    UNRELATED = auto()
    """They share nothing with the origin's, and what the answer drew on is not known."""
    NONE = auto()
    """They lack its source, and share nothing."""
    EDITED = auto()
    """They hold another text of its source, without what the answer took from it."""


class DocumentEvidence:
    def __init__(self, seen: Iterable[tuple[str, ...]]) -> None:
        """`seen` has the documents of a workload's requests, in order of time."""
        self._first_seen: dict[str, int] = {}
        self._last_seen: dict[str, int] = {}
        for turn, documents in enumerate(seen):
            for line in lines_of(documents):
                self._first_seen.setdefault(line, turn)
                self._last_seen[line] = turn
        self._rarity = Rarity(list(map(terms_of, self._first_seen)))

    def support(
        self, ours: tuple[str, ...], theirs: tuple[str, ...], answer: str | None
    ) -> Support:
        our_lines, their_lines = lines_of(ours), lines_of(theirs)
        if our_lines == their_lines:
            return Support.HELD
        share_nothing = self._share_nothing(our_lines, their_lines)
        sources = self._sources(their_lines, terms_of(answer or ""))
        if not sources:
            return Support.UNRELATED if share_nothing and answer else Support.UNKNOWN
        new_lines = sorted(set(our_lines) - set(their_lines))
        found = [
            Support.HELD if line in our_lines else self._support_for(line, drawn, new_lines)
            for line, drawn in sources
        ]
        if Support.EDITED in found:
            return Support.EDITED
        if found[0] == Support.LACKING:
            return Support.NONE if share_nothing else Support.LACKING
        return Support.HELD if set(found) == {Support.HELD} else Support.UNKNOWN

    def _share_nothing(self, ours: list[str], theirs: list[str]) -> bool:
        """But for separators and headings."""
        shared = sum(map(len, set(ours) & set(theirs)))
        return shared < 0.1 * sum(map(len, theirs))

    def _sources(self, lines: list[str], answer: Terms) -> list[tuple[str, Terms]]:
        """The lines that account for the answer's wording, the main one first."""
        sources: list[tuple[str, Terms]] = []
        least = 0.0
        while lines and len(sources) < _MOST_SOURCES:
            line = max(lines, key=lambda each: self._rarity.weight(answer & terms_of(each)))
            drawn = answer & terms_of(line)
            weight = self._rarity.weight(drawn)
            # A terse answer, such as one figure, can be all drawn and still be one term.
            is_enough = len(drawn) >= _FEWEST_TERMS_DRAWN or (not sources and drawn == answer)
            if not is_enough or weight <= least:
                break
            least = least or _LESSER_SOURCE_SHARE * weight
            sources.append((line, drawn))
            answer -= drawn
        return sources

    def _support_for(self, line: str, drawn: Terms, new_lines: list[str]) -> Support:
        """Of a source that the hit does not have letter for letter."""
        if close := process.extractOne(
            line, new_lines, scorer=fuzz.ratio, score_cutoff=_EDITED_ABOVE
        ):
            return self._after_edit(line, close[0], drawn)
        weight = self._rarity.weight(drawn)
        for other in map(terms_of, new_lines):
            keeps_figures = not any(map(is_number, drawn - other))
            if keeps_figures and self._rarity.weight(drawn & other) >= _HELD_SHARE * weight:
                return Support.UNKNOWN
        return Support.LACKING

    def _after_edit(self, old: str, new: str, drawn: Terms) -> Support:
        if drawn - terms_of(new):
            # Two documents that are alike, such as two price lists, stay in use side by side.
            is_replaced = self._last_seen.get(old, 0) <= self._first_seen.get(new, 0)
            return Support.EDITED if is_replaced else Support.LACKING
        # A score or a page number may differ. A word can turn the meaning.
        changed = terms_of(old) ^ terms_of(new)
        return Support.HELD if changed and all(map(is_number, changed)) else Support.UNKNOWN
