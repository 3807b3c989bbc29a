"""Labels files: reading them, writing them, and adding to one."""

import io
from pathlib import Path

import polars as pl

from cachelint.common.bundled import SAMPLE, SAMPLE_LABELS
from cachelint.common.output_files import write_whole
from cachelint.common.spreadsheets import FORMULA_START
from cachelint.errors import InputError
from cachelint.log.files.tables import read_table
from cachelint.log.schema.casts import DTYPES
from cachelint.log.schema.fields import Kind

COLUMNS: dict[str, Kind] = {
    "request_id": "text",
    "answer_key": "text",
    "origin_id": "text",
    "correct": "flag",
    "labelled_by": "text",
    "sampling_probability": "number",
    "sampled_from": "text",
    "request_digest": "text",
    "origin_digest": "text",
}
PAIR = ["request_id", "origin_id"]
# What people and programs write for "no value", less its punctuation: N/A, #N/A, <NA>, (blank).
_PLACEHOLDERS = (
    *("na", "nan", "nat", "null", "nil", "none", "undefined", "blank", "empty", "missing"),
    *("unsure", "notsure", "unclear", "unknown", "dontknow", "idk", "notapplicable"),
    *("notavailable", "notset", "unset", "unlabelled", "unlabeled", "nolabel", "nokey"),
    *("tbd", "tbc", "todo", "pending", "skip", "skipped", "placeholder"),
)
_PUNCTUATION = r"[\p{P}\s<>=+~|^`]"
# \N is a database's null, and #REF! a spreadsheet's failed formula.
_MARKS_OF_NO_VALUE = r"^(\\N|#[A-Z/0]+[!?]|#NV)$"


def no_labels() -> pl.DataFrame:
    return pl.DataFrame(schema={name: DTYPES[kind] for name, kind in COLUMNS.items()})


def read_labels(path: Path, whole: bool = False) -> pl.DataFrame:
    """With `whole`, also the rows and columns that say nothing, so that it can be written back."""
    file = SAMPLE_LABELS if str(path) == SAMPLE else path
    labels = read_table(file, COLUMNS, ["request_id"], ["answer_key", "correct"], others=whole)
    labels = pl.concat([no_labels(), labels], how="diagonal")
    if not labels["sampling_probability"].is_between(0, 1, "right").all():
        raise InputError(
            f"{path}: a sampling_probability is not above 0 and at most 1. Correct it."
        )
    # The mark that keeps a spreadsheet from running an id as a formula.
    labels = labels.with_columns(pl.col(PAIR).str.replace(r"^'([=+@-])", "${1}"))
    if whole:
        return labels
    labels = labels.with_columns(
        _unless_placeholder("answer_key"), _unless_placeholder("origin_id")
    )
    labels = _up_to_the_last_answer(labels).drop_nulls("request_id")
    _refuse_clashes(path, labels, "answer_key", ["request_id"])
    _refuse_clashes(path, labels, "correct", PAIR)
    return labels


def write_labels(path: Path, labels: pl.DataFrame) -> None:
    content = io.BytesIO()
    if path.suffix.lower() == ".parquet":
        labels.write_parquet(content)
    else:
        labels.with_columns(pl.col(PAIR).str.replace(FORMULA_START, "'${0}")).write_csv(content)
    write_whole(path, content.getvalue())


class LabelsFile:
    """A labels file that grows. None of its rows or columns is lost, known or not."""

    def __init__(self, path: Path, given: Path | None) -> None:
        """Until there is a file at `path`, it holds the labels of `given`."""
        self._path = path
        start = path if path.exists() else given
        is_readable = start is not None and (start.exists() or str(start) == SAMPLE)
        self.path_to_read = start if is_readable else None
        self._table = no_labels()
        if self.path_to_read:
            self._table = read_labels(self.path_to_read, whole=True)

    def add(self, new: pl.DataFrame) -> None:
        """And save. A row for a pair that the file has already fills that row in."""
        names = [*PAIR, "sampled_from"]
        # Joined and split again, so that both have the same columns and types.
        both = pl.concat([self._table, new], how="diagonal_relaxed")
        kept, new = both.head(len(self._table)), both.slice(len(self._table))
        added = new.join(kept, on=names, how="anti", nulls_equal=True, maintain_order="left")
        self._table = pl.concat([kept.update(new, on=names, maintain_order="left"), added])
        write_labels(self._path, self._table)
        self.path_to_read = self._path

    def add_sheet(self, sheet: Path, labelled_by: str) -> None:
        """The verdicts of an exported sample, without its text."""
        self.add(read_labels(sheet).with_columns(pl.col("labelled_by").fill_null(labelled_by)))


def _unless_placeholder(name: str) -> pl.Expr:
    text = pl.col(name)
    word = text.str.replace_all(_PUNCTUATION, "").str.to_lowercase()
    is_placeholder = word.is_in(["", *_PLACEHOLDERS]) | text.str.contains(_MARKS_OF_NO_VALUE)
    return pl.when(~is_placeholder).then(text)


def _up_to_the_last_answer(labels: pl.DataFrame) -> pl.DataFrame:
    """A sample is in random order, so stopping early leaves a smaller one. A gap is an unsure."""
    answer = pl.coalesce("answer_key", pl.col("correct").cast(pl.String), "labelled_by")
    answers_from_here_on = answer.is_not_null().cum_sum(reverse=True).over("sampled_from")
    return labels.filter(answers_from_here_on > 0)


def _refuse_clashes(path: Path, labels: pl.DataFrame, column: str, ids: list[str]) -> None:
    given = labels.drop_nulls(column).unique([*ids, column])
    if len(clashes := given.filter(given.select(ids).is_duplicated())):
        raise InputError(
            f"{path} labels one request in two ways: {len(clashes):,} rows share a "
            f"request_id and differ in {column}. Keep one label for each."
        )
