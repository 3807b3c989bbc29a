"""The parts of two requests as spans, with changes marked and long stretches folded."""

import re
from typing import Literal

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
