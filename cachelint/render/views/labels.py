"""The questions of `label`, on a terminal and in a spreadsheet."""

from collections.abc import Iterable
from pathlib import Path

import polars as pl

from cachelint.audit.comparison.parts import Part
from cachelint.audit.comparison.requests import Comparison
from cachelint.judge.rates import Rate
from cachelint.render.diff import folded_text, part_blocks, part_spans, text_blocks
from cachelint.render.formats import as_csv
from cachelint.render.rates import rate_keys, rate_phrase
from cachelint.render.view import Block, Paragraph, Span, View
from cachelint.render.words import counted, listing, shortened
from cachelint.replay.labelling import Question

_ASKED = "Does the answer fit the new request?"
_SIDES = ("cached", "new")
_LONGEST_VALUE_IN_A_LINE = 30
_PARTS_NAMED = 6
_KEPT_IN_A_SHEET = (
    *("request_id", "origin_id", "sampling_probability", "sampled_from"),
    *("request_digest", "origin_digest"),
)


def question_blocks(question: Question, total: int, unfolded: bool = False) -> list[Block]:
    """The two questions and the answer. What else differs is named, and shown once unfolded."""
    comparison, fold = question.comparison, not unfolded
    heading = Paragraph(Span(f"{question.number} of {total}: {question.request_id}", "dim"))
    asked: list[Block] = [
        *_blocks_of(comparison.questions, fold),
        Paragraph(Span("Cached answer", "strong")),
        *text_blocks(folded_text(question.answer or "(not in the log)", fold)),
    ]
    others = _blocks_of(comparison.other_differences, fold)
    if unfolded:
        # What matters least comes first, since that is what scrolls off the screen.
        blocks = [*_blocks_of(comparison.unchanged, fold), *others, *asked]
    elif any(part.differs for part in comparison.questions):
        blocks = [*asked, _other_differences_line(comparison)]
    else:  # The questions give nothing to go by.
        blocks = [*asked, *others]
    keys = "y yes, n no, u unsure, q quit" if unfolded else "y yes, n no, u unsure, m more, q quit"
    return [None, heading, *blocks, Paragraph(Span(_ASKED, "strong"), f" {keys}")]


def _blocks_of(parts: list[Part], fold: bool) -> list[Block]:
    return [block for part in parts for block in part_blocks(part, _SIDES, fold)]


def _other_differences_line(comparison: Comparison) -> Paragraph:
    if not comparison.other_differences:
        return Paragraph(Span("Nothing else differs.", "dim"))
    named = listing([_in_a_few_words(part) for part in comparison.other_differences], _PARTS_NAMED)
    return Paragraph(Span(f"Also differs: {named}. Press m to see it.", "warn"))


def _in_a_few_words(part: Part) -> str:
    cached, new = (" ".join(text.split()) for text in (part.cached_text, part.new_text))
    if cached == new or max(len(cached), len(new)) > _LONGEST_VALUE_IN_A_LINE:
        return part.title
    return f"{part.title} ({cached or 'none'} -> {new or 'none'})"


def _sheet_cell(parts: list[Part], side: int) -> str:
    """A spreadsheet has no key to unfold a part, so each stands in the cell under its title."""
    texts = []
    for part in parts:
        text = "".join(span.text for span in part_spans(part)[side]) or "(none)"
        note = f" ({part.note})" if part.note else ""
        texts.append(f"{part.title}{note}: {' '.join(text.split())}")
    return " | ".join(texts)


def sample_sheet(questions: Iterable[Question], sample: pl.DataFrame) -> bytes:
    """The questions must be masked already."""
    records = []
    for question, row in zip(questions, sample.iter_rows(named=True), strict=True):
        comparison = question.comparison
        compared = comparison.questions + comparison.other_differences
        records.append(
            {
                "correct": None,
                "cached_request": _sheet_cell(compared, 0),
                "new_request": _sheet_cell(compared, 1),
                "cached_answer": shortened(question.answer),
                "same_in_both": _sheet_cell(comparison.unchanged, 0),
                **{name: row[name] for name in _KEPT_IN_A_SHEET},
            }
        )
    # With the mark, Excel reads it as UTF-8.
    return as_csv(View([], {}, records)).encode("utf-8-sig")


def label_view(rate: Rate, path: Path, left: int) -> View:
    sentence = f"{counted(rate.sampled, 'label')} in the sample, kept in {path}."
    if not rate.undecided and not rate.sampled:
        sentence = "Every hit is settled already, so there is nothing to label."
    elif left:
        sentence += f" Run this again for the other {left:,}."
    blocks: list[Block] = [
        None,
        Paragraph(sentence),
        Paragraph(Span(f"False-positive rate: {rate_phrase(rate)}.", "strong")),
    ]
    record = {"labels": str(path), "sampled": rate.sampled, "left": left} | rate_keys(rate)
    return View(blocks, record, [record])
