"""Labels: answer keys, or verdicts on pairs. They may cover only some rows."""

from functools import cached_property
from pathlib import Path

import polars as pl

from cachelint.common.bundled import SAMPLE, SAMPLE_LABELS
from cachelint.errors import InputError
from cachelint.labels.ties import refuse_contradicted, refuse_other_text, untied, with_digests
from cachelint.log.files.tables import read_table
from cachelint.log.schema.casts import DTYPES
from cachelint.log.schema.fields import Kind
from cachelint.request.canonical import digest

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
BY_LLM = "model-labelled"
"""How `labelled_by` starts when an LLM gave the label."""
_PAIR = ["request_id", "origin_id"]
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
    labels = labels.with_columns(pl.col(_PAIR).str.replace(r"^'([=+@-])", "${1}"))
    if whole:
        return labels
    labels = labels.with_columns(
        _unless_placeholder("answer_key"), _unless_placeholder("origin_id")
    )
    # A sample is in random order, so stopping early leaves a smaller sample. A gap is an unsure.
    is_answered = pl.coalesce(
        "answer_key", pl.col("correct").cast(pl.String), "labelled_by"
    ).is_not_null()
    labels = labels.filter(is_answered.cum_sum(reverse=True).over("sampled_from") > 0).drop_nulls(
        "request_id"
    )
    for value, names in (("answer_key", _PAIR[:1]), ("correct", _PAIR)):
        given = labels.drop_nulls(value).unique([*names, value])
        if len(clashes := given.filter(given.select(names).is_duplicated())):
            raise InputError(
                f"{path} labels one request in two ways: {len(clashes):,} rows share a "
                f"request_id and differ in {value}. Keep one label for each."
            )
    return labels


def _unless_placeholder(name: str) -> pl.Expr:
    text = pl.col(name)
    word = text.str.replace_all(_PUNCTUATION, "").str.to_lowercase()
    return pl.when(~word.is_in(["", *_PLACEHOLDERS]), ~text.str.contains(_MARKS_OF_NO_VALUE)).then(
        text
    )


class Labels:
    def __init__(self, table: pl.DataFrame, rows: pl.DataFrame) -> None:
        self.table = table
        self._rows = rows
        self._ids = rows["request_id"]
        keys = table.drop_nulls("answer_key").unique("request_id")
        joined = rows.select("request_id").join(
            keys, on="request_id", how="left", maintain_order="left"
        )
        self.answer_keys = joined["answer_key"]

    @classmethod
    def of_log(cls, path: Path | None, rows: pl.DataFrame) -> "Labels":
        table = read_labels(path) if path else no_labels()
        if len(table) and not table["request_id"].is_in(rows["request_id"].implode()).any():
            raise InputError(
                f"No request_id in {path} is among the rows read. "
                "Check that the labels belong to this log and window."
            )
        refuse_other_text(path, table, rows)
        return cls(table, rows)

    @cached_property
    def are_untied(self) -> bool:
        """Some name their row only by its place, so they would seem to fit any log."""
        return len(untied(self.table)) > 0

    def refuse_if_contradicted(
        self, pairs: pl.DataFrame, label: pl.Series, ruled_wrong: pl.Series
    ) -> None:
        """Untied labels are taken to be this log's, unless its own evidence is against them."""
        if not self.are_untied:
            return
        identity = self._rows["identity"]
        identical = identity.gather(pairs["hit"]) == identity.gather(pairs["origin"])
        is_untied = self._ids.gather(pairs["hit"]).is_in(untied(self.table).implode())
        evidence = pl.select(pl.when(ruled_wrong).then(False).when(identical).then(True))
        refuse_contradicted(label.filter(is_untied), evidence.to_series().filter(is_untied))

    def tied(self, table: pl.DataFrame) -> pl.DataFrame:
        return with_digests(table, self._rows)

    def named(self, pairs: pl.DataFrame) -> pl.DataFrame:
        return pairs.select(
            request_id=self._ids.gather(pairs["hit"]),
            origin_id=pl.when("origin_known").then(self._ids.gather(pairs["origin"])),
        )

    def population(self, pairs: pl.DataFrame) -> str:
        """A name for this very set of hits. A sample speaks only for the set it was drawn from."""
        return f"hits-{digest(self.named(pairs).sort(_PAIR).rows())[:16]}"

    def of_pairs(self, pairs: pl.DataFrame, logged: bool, trust_llm: bool = True) -> pl.DataFrame:
        """For each pair `label` (true where the answer fits), `label_basis` and `sample_weight`."""
        by_llm = pl.col("labelled_by").str.contains(f"(?i)^({BY_LLM}|llm)").fill_null(False)
        given = self.table.filter(
            pl.col("correct").is_not_null() | pl.col("sampling_probability").is_not_null(),
            ~by_llm | trust_llm,
        )
        named = self.named(pairs)
        given = given.select(
            *_PAIR,
            "correct",
            by_llm=by_llm,
            weight=pl.when(self._is_sample_of(given, pairs, logged)).then(
                1 / pl.col("sampling_probability")
            ),
        )
        given = given.group_by(_PAIR).agg(pl.all().drop_nulls().last())
        # A label that names no origin is about the logged hit, and says nothing about a replay.
        unnamed = given.filter(pl.col("origin_id").is_null() & logged)
        same_key = self.answer_keys.gather(pairs["hit"]) == self.answer_keys.gather(pairs["origin"])
        found = named.join(given, on=_PAIR, how="left", maintain_order="left").join(
            unnamed, on="request_id", how="left", maintain_order="left", suffix="_logged"
        )
        correct, by_llm, weight = (
            pl.coalesce(name, f"{name}_logged") for name in ("correct", "by_llm", "weight")
        )
        by_key = pl.when(pairs["origin_known"] | ~same_key).then(same_key)
        return found.select(
            label=pl.when(by_llm)
            .then(pl.coalesce(by_key, correct))
            .otherwise(pl.coalesce(correct, by_key)),
            label_basis=pl.when(by_llm & by_key.is_null())
            .then(pl.lit("llm"))
            .otherwise(pl.lit("label")),
            sample_weight=weight,
        )

    def _is_sample_of(self, given: pl.DataFrame, pairs: pl.DataFrame, logged: bool) -> pl.Expr:
        """A sample that does not say what it was drawn from is taken to be of the logged hits."""
        drawn_from = pl.col("sampled_from")
        if given["sampled_from"].count():
            return drawn_from.eq_missing(self.population(pairs)) | (drawn_from.is_null() & logged)
        return pl.lit(logged)
