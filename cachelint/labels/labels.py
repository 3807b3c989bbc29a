"""Labels: answer keys, or verdicts on pairs. They may cover only some rows."""

from functools import cached_property
from pathlib import Path

import polars as pl

from cachelint.errors import InputError
from cachelint.labels.files import PAIR, no_labels, read_labels
from cachelint.labels.ties import refuse_contradicted, refuse_other_text, untied, with_digests
from cachelint.request.canonical import digest

BY_LLM = "model-labelled"
"""How `labelled_by` starts when an LLM gave the label."""
_IS_BY_LLM = pl.col("labelled_by").str.contains(f"(?i)^({BY_LLM}|llm)").fill_null(False)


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

    def with_more(self, more: pl.DataFrame) -> "Labels":
        return Labels(pl.concat([self.table, more], how="diagonal"), self._rows)

    def without_llm_verdicts(self) -> "Labels":
        """Answer keys stay, whoever gave them."""
        verdict = pl.col("correct", "sampling_probability")
        return Labels(self.table.with_columns(pl.when(~_IS_BY_LLM).then(verdict)), self._rows)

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
        return f"hits-{digest(self.named(pairs).sort(PAIR).rows())[:16]}"

    def of_pairs(self, pairs: pl.DataFrame) -> pl.DataFrame:
        """For each pair `label` (true where the answer fits), `label_basis` and `sample_weight`."""
        logged = pairs["logged"].any()
        given = self.table.filter(
            pl.col("correct").is_not_null() | pl.col("sampling_probability").is_not_null()
        )
        named = self.named(pairs)
        given = given.select(
            *PAIR,
            "correct",
            by_llm=_IS_BY_LLM,
            weight=pl.when(self._is_sample_of(given, pairs, logged)).then(
                1 / pl.col("sampling_probability")
            ),
        )
        given = given.group_by(PAIR).agg(pl.all().drop_nulls().last())
        # A label that names no origin is about the logged hit, and says nothing about a replay.
        unnamed = given.filter(pl.col("origin_id").is_null() & logged)
        same_key = self.answer_keys.gather(pairs["hit"]) == self.answer_keys.gather(pairs["origin"])
        found = named.join(given, on=PAIR, how="left", maintain_order="left").join(
            unnamed, on="request_id", how="left", maintain_order="left", suffix="_logged"
        )
        correct, by_llm, weight = (
            pl.coalesce(name, f"{name}_logged") for name in ("correct", "by_llm", "weight")
        )
        by_key = pl.when(pairs["origin_known"] | ~same_key).then(same_key)
        # Answer keys overrule an LLM's verdict on a pair, and anyone else's verdict overrules them.
        keys_first, verdict_first = pl.coalesce(by_key, correct), pl.coalesce(correct, by_key)
        rests_on_llm = by_llm & by_key.is_null()
        return found.select(
            label=pl.when(by_llm).then(keys_first).otherwise(verdict_first),
            label_basis=pl.when(rests_on_llm).then(pl.lit("llm")).otherwise(pl.lit("label")),
            sample_weight=weight,
        )

    def _is_sample_of(self, given: pl.DataFrame, pairs: pl.DataFrame, logged: bool) -> pl.Expr:
        """A sample that does not say what it was drawn from is taken to be of the logged hits."""
        drawn_from = pl.col("sampled_from")
        if given["sampled_from"].count():
            return drawn_from.eq_missing(self.population(pairs)) | (drawn_from.is_null() & logged)
        return pl.lit(logged)
