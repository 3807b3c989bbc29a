"""The parts of two requests as spans, with changes marked and long stretches folded."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Literal

from rapidfuzz.distance import Indel

from cachelint.audit.comparison.parts import Kind, Part
from cachelint.render.view import Block, Paragraph, Span, Tone
from cachelint.text.marked_words import Stretch
from cachelint.text.passages import pieces

_BRACKETS = {"removed": ("[-", "-]"), "added": ("{+", "+}")}
# Words kept at each end of a stretch that is folded.
_KEPT_AROUND_A_CHANGE = 7
_KEPT_AROUND_A_CHANGED_QUESTION = 20
_KEPT_OF_A_TEXT = 60
_MOST_STRETCHES = 40


def part_spans(
    part: Part, brackets: bool = True, fold: bool = True
) -> tuple[list[Span], list[Span]]:
    """The cached and the new side. Brackets show the changes also where there is no colour.

    The spans keep their line breaks. Whatever is folded away is counted in a `dim` span.
    """
    kept = _KEPT_OF_A_TEXT
    if any(stretch.changed for stretch in part.cached + part.new):
        is_question = part.kind == Kind.QUESTION
        kept = _KEPT_AROUND_A_CHANGED_QUESTION if is_question else _KEPT_AROUND_A_CHANGE
    return (
        _side_spans(part.cached, "removed", brackets, kept if fold else None),
        _side_spans(part.new, "added", brackets, kept if fold else None),
    )


def part_blocks(part: Part, names: tuple[str, str], fold: bool = True) -> list[Block]:
    """Under its title, each side after its name, or the one text that both have."""
    cached, new = part_spans(part, fold=fold)
    note = part.note if part.differs else "the same in both"
    blocks: list[Block] = [
        Paragraph(Span(part.title, "strong"), Span(f" ({note})" if note else "", "dim"))
    ]
    if not part.differs:
        return blocks + text_blocks(new)
    if cached or new:
        width = max(map(len, names)) + 2
        for name, spans in zip(names, (cached, new), strict=True):
            blocks += text_blocks(spans or [Span("(none)", "dim")], f"{name}:".ljust(width))
    return blocks


def text_blocks(spans: list[Span], label: str = "") -> list[Block]:
    """An indented paragraph for each line, with `label` before the first."""
    lines: list[list[Span]] = [[]]
    for span in spans:
        first, *others = span.text.split("\n")
        lines[-1].append(Span(first, span.tone))
        lines += [[Span(text, span.tone)] for text in others]
    return [
        Paragraph(*line, indent=2 + len(label), label="" if number else label)
        for number, line in enumerate(lines)
    ]


def folded_text(text: str, fold: bool = True) -> list[Span]:
    """A text with nothing to compare it with, such as an answer."""
    return _side_spans([Stretch(text.strip())], "added", False, _KEPT_OF_A_TEXT if fold else None)


def _side_spans(
    stretches: list[Stretch], tone: Literal["removed", "added"], brackets: bool, kept: int | None
) -> list[Span]:
    shown = stretches if kept is None else stretches[:_MOST_STRETCHES]
    spans: list[Span] = []
    for stretch in shown:
        text = _with_plain_spacing(stretch.text)
        if stretch.changed:
            opening, closing = _BRACKETS[tone] if brackets else ("", "")
            marked = f"{opening}{text.strip()}{closing}"
            spans += _folded_words(marked, kept and _KEPT_OF_A_TEXT, tone, "more")
            spans.append(Span(text.removeprefix(text.rstrip())))
        else:
            adjective = "more" if kept == _KEPT_OF_A_TEXT else "equal"
            spans += _folded_words(text, kept, "plain", adjective)
    if hidden := sum(stretch.changed for stretch in stretches[len(shown) :]):
        spans.append(Span(f"<more differences follow: {hidden:,}>", "dim"))
    elif len(shown) < len(stretches):
        spans.append(Span("<the rest is equal>", "dim"))
    return [span for span in spans if span.text]


def _with_plain_spacing(text: str) -> str:
    return re.sub(r"\s+", lambda space: "\n" if "\n" in space[0] else " ", text)


def _folded_words(text: str, kept: int | None, tone: Tone, adjective: str) -> list[Span]:
    words = pieces(text)
    if kept is None or len(words) <= 2 * kept + 5:
        return [Span(text, tone)]
    return [
        Span("".join(words[:kept]), tone),
        Span(f"<{len(words) - 2 * kept:,} {adjective} words> ", "dim"),
        Span("".join(words[-kept:]), tone),
    ]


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
