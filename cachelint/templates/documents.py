"""Retrieved documents, as lines that can come in any order."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import combinations, islice

_BETWEEN_TAGS = re.compile(r"(?<=>)(?= ?<[^/])|\n")
_PIECE = re.compile(
    r"""<?
    (?: [^.?!:\]。？！：>\n<]+ | [.?!:\]](?![ ]) )*+  # Text, and marks that end no sentence.
    (?: [.?!:\]][ ] | [。？！：>\n] )?""",
    re.VERBOSE,
)
# "[2]", "2." and "Source 2:" give a document's place in the list, not its content.
_RANK = re.compile(r"^\W{0,4}(?:[^\W\d]+ ?#?)?\d\d?[\]).:]+(?: |$)")
_RANK_IN_A_TAG = re.compile(r"""^(<\w+) \w+=["']?\d\d?["']?""")
_SHORTEST_PIECE = 20
_PIECES_COMPARED = 12
_RECOMBINED_SHARE = 0.3


def unordered(documents: Iterable[str]) -> list[str]:
    """Their lines: the same for the same documents in any order."""
    lines = (line.strip() for text in documents for line in _BETWEEN_TAGS.split(text))
    unranked = (_RANK_IN_A_TAG.sub(r"\1", _RANK.sub("", line)) for line in lines)
    return sorted(filter(None, unranked))


def pieces_of(text: str) -> set[str]:
    """Its sentences, lines and tagged stretches, but for the short ones that any text has."""
    pieces = map(str.strip, _PIECE.findall(text))
    return {piece for piece in pieces if len(piece.encode()) >= _SHORTEST_PIECE}


def recombine(values: Sequence[str]) -> bool:
    """Are these texts put together from a pool, as the results of a search are?

    Two retrieved pieces also come without each other. Two sentences of one instruction do not.
    """
    pieces = [pieces_of(value) for value in dict.fromkeys(values)]
    holders = defaultdict(set)
    for number, found in enumerate(pieces):
        for piece in found:
            holders[piece].add(number)

    def is_recombined(found: set[str]) -> bool:
        recurring = (holders[piece] for piece in sorted(found) if len(holders[piece]) > 1)
        return any(
            not (one <= other or other <= one)
            for one, other in combinations(islice(recurring, _PIECES_COMPARED), 2)
        )

    return bool(pieces) and sum(map(is_recombined, pieces)) >= _RECOMBINED_SHARE * len(pieces)
