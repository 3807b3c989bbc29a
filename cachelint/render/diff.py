"""Two texts with their difference marked and their constant stretches folded."""

from collections.abc import Iterator
from itertools import pairwise

from rapidfuzz.distance import Indel

from cachelint.render.view import Span, Tone
from cachelint.text.passages import pieces

_KEPT_AROUND = 7
_KEPT_OF_A_CHANGE = 45
_MOST_SPANS = 40
# A word or two that unrelated texts happen to share is noise in a diff.
_SHORTEST_MATCH = 3
WINDOW_MARK = "<the embedder stops reading here> "


def marked_difference(
    origin: str,
    hit: str,
    window_ends: tuple[int | None, int | None] = (None, None),
    brackets: bool = True,
) -> tuple[list[Span], list[Span]]:
    """Brackets show the difference also where there is no colour."""
    words = [pieces(text) for text in (origin, hit)]
    blocks = Indel.opcodes(
        *([word.strip() for word in side] for side in words)
    ).as_matching_blocks()
    shortest = (
        1 if sum(block.size for block in blocks) > 0.7 * max(map(len, words)) else _SHORTEST_MATCH
    )
    marked = []
    tones: tuple[Tone, Tone] = ("removed", "added")
    for side, (text, tone, end) in enumerate(zip((origin, hit), tones, window_ends, strict=True)):
        same = [
            (block[side], block[side] + block.size) for block in blocks if block.size >= shortest
        ]
        stop = None if end is None else len(pieces(text[:end]))
        spans = list(_spans(words[side], same, tone, stop, brackets))
        if len(spans) > _MOST_SPANS:
            spans = [*spans[:_MOST_SPANS], Span("<more differences follow>", "dim")]
        marked.append(spans)
    return marked[0], marked[1]


def _spans(
    words: list[str], same: list[tuple[int, int]], tone: Tone, stop: int | None, brackets: bool
) -> Iterator[Span]:
    borders = sorted(
        {0, len(words), *(at for stretch in same for at in stretch), *filter(None, [stop])}
    )
    for start, end in pairwise(borders):
        if start == stop:
            yield Span(WINDOW_MARK, "warn")
        stretch = [" ".join(word.split()) + " " * word[-1].isspace() for word in words[start:end]]
        if any(first <= start < last for first, last in same):
            yield from _folded(stretch, _KEPT_AROUND, "plain", "equal")
        else:
            opening, closing = ("[-", "-] ") if tone == "removed" else ("{+", "+} ")
            if brackets:
                stretch[0] = opening + stretch[0]
                stretch[-1] = stretch[-1].rstrip() + closing
            yield from _folded(stretch, _KEPT_OF_A_CHANGE, tone, "more")


def _folded(words: list[str], kept: int, tone: Tone, adjective: str) -> Iterator[Span]:
    if len(words) <= 2 * kept + 5:
        yield Span("".join(words), tone)
    else:
        yield Span("".join(words[:kept]), tone)
        yield Span(f"<{len(words) - 2 * kept:,} {adjective} words> ", "dim")
        yield Span("".join(words[-kept:]), tone)
