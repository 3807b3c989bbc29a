"""Labels: answer keys, or verdicts on pairs. They may cover only some rows."""

from pathlib import Path

import polars as pl

from cachelint.bundled import SAMPLE, SAMPLE_LABELS
from cachelint.errors import InputError
from cachelint.log.casts import DTYPES
from cachelint.log.fields import Kind
from cachelint.log.tables import read_table

COLUMNS: dict[str, Kind] = {
    "request_id": "text",
    "answer_key": "text",
    "origin_id": "text",
    "correct": "flag",
    "labelled_by": "text",
    "sampling_probability": "number",
}


def read_labels(path: Path) -> pl.DataFrame:
    file = SAMPLE_LABELS if str(path) == SAMPLE else path
    labels = read_table(file, COLUMNS, ["request_id"], ["answer_key", "correct"])
    return labels.select(
        name if name in labels.columns else pl.lit(None, DTYPES[kind]).alias(name)
        for name, kind in COLUMNS.items()
    )


class Labels:
    def __init__(self, path: Path, rows: pl.DataFrame) -> None:
        labels = read_labels(path).drop_nulls("request_id")
        keys = labels.drop_nulls("answer_key").unique(["request_id", "answer_key"])
        self._pairs = labels.drop_nulls("correct").unique(["request_id", "origin_id", "correct"])
        for frame, names in ((keys, ["request_id"]), (self._pairs, ["request_id", "origin_id"])):
            if len(clashes := frame.filter(frame.select(names).is_duplicated())):
                raise InputError(
                    f"{path} labels {clashes['request_id'].min()!r} in two ways. Keep one of them."
                )
        if len(labels) and not labels["request_id"].is_in(rows["request_id"].implode()).any():
            raise InputError(
                f"No request_id in {path} is among the rows read. "
                "Check that the labels belong to this log and window."
            )
        self._ids = rows["request_id"]
        self.answer_keys = rows.join(keys, on="request_id", how="left", maintain_order="left")[
            "answer_key"
        ]

    def of_pairs(self, pairs: pl.DataFrame, logged: bool) -> pl.DataFrame:
        """`label` (true where the answer fits) and `sampling_probability` for each pair."""
        named = pairs.select(
            request_id=self._ids.gather(pairs["hit"]),
            origin_id=pl.when("origin_known").then(self._ids.gather(pairs["origin"])),
            same_key=self.answer_keys.gather(pairs["hit"])
            == self.answer_keys.gather(pairs["origin"]),
            origin_known="origin_known",
        )
        # A label that names no origin is about the logged hit, and says nothing about a replay.
        unnamed = self._pairs.filter(pl.col("origin_id").is_null() & logged)
        return (
            named.join(
                self._pairs, on=["request_id", "origin_id"], how="left", maintain_order="left"
            )
            .join(unnamed, on="request_id", how="left", maintain_order="left", suffix="_logged")
            .select(
                label=pl.coalesce(
                    "correct",
                    "correct_logged",
                    pl.when(pl.col("origin_known") | ~pl.col("same_key")).then("same_key"),
                ),
                sampling_probability=pl.coalesce(
                    "sampling_probability", "sampling_probability_logged"
                ),
            )
        )
