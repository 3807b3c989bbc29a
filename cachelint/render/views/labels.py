"""The questions of `label`, on a terminal and in a spreadsheet, and the labels file."""

import io
from collections.abc import Iterable
from pathlib import Path

import polars as pl

from cachelint.judge.rates import Rate
from cachelint.render.diff import marked_difference
from cachelint.render.escape import FORMULA_START
from cachelint.render.formats import as_csv
from cachelint.render.rates import rate_keys, rate_phrase
from cachelint.render.view import Block, Paragraph, Span, View
from cachelint.render.words import counted, shortened
from cachelint.replay.labelling import Question
from cachelint.text.personal_data import Masker

PROMPT = "Does the cached answer fit the new request? y yes, n no, u unsure, q quit"
_KEPT_IN_A_SHEET = (
    *("request_id", "origin_id", "sampling_probability", "sampled_from"),
    *("request_digest", "origin_digest"),
)


def question_blocks(question: Question, total: int) -> list[Block]:
    cached, new = marked_difference(question.cached, question.new)
    blocks: list[Block] = [
        None,
        Paragraph(Span(f"{question.number} of {total}: {question.request_id}", "dim")),
    ]
    shown = {"Cached request": cached, "New request": new}
    if question.answer:
        shown["Cached answer"] = [Span(shortened(question.answer))]
    for title, spans in shown.items():
        blocks += [Paragraph(Span(title, "strong")), Paragraph(*spans, indent=2)]
    return [*blocks, Paragraph(Span(PROMPT, "warn"))]


def sample_sheet(questions: Iterable[Question], sample: pl.DataFrame) -> bytes:
    records = []
    for question, row in zip(questions, sample.iter_rows(named=True), strict=True):
        masker = Masker(question.slot_values)
        cached, new = marked_difference(masker.mask(question.cached), masker.mask(question.new))
        records.append(
            {
                "correct": None,
                "cached_request": "".join(span.text for span in cached),
                "new_request": "".join(span.text for span in new),
                "cached_answer": shortened(masker.mask(question.answer)),
                **{name: row[name] for name in _KEPT_IN_A_SHEET},
            }
        )
    # With the mark, Excel reads it as UTF-8.
    return as_csv(View([], {}, records)).encode("utf-8-sig")


def labels_file(labels: pl.DataFrame, path: Path) -> bytes:
    content = io.BytesIO()
    if path.suffix.lower() == ".parquet":
        labels.write_parquet(content)
    else:
        ids = pl.col("request_id", "origin_id")
        labels.with_columns(ids.str.replace(FORMULA_START, "'${0}")).write_csv(content)
    return content.getvalue()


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
