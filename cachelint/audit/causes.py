"""Each wrong hit under its one cause. Findings overlap; these add up."""

from dataclasses import dataclass

import polars as pl

from cachelint.judge.fit import ESTIMATED_BASES
from cachelint.judge.judge import WRONG, Judgement


@dataclass(frozen=True)
class Cause:
    rule: str | None
    """`None` for the hits that no rule explains."""
    hits: int
    estimated_hits: int
    """Of `hits`, those that nothing but an estimate makes wrong."""
    models: list[str]
    """The one with most of the hits first."""
    example: str
    """The id of a hit, and of one that is wrong for certain if there is any."""


def causes_of(judgement: Judgement) -> list[Cause]:
    """Those that exposed someone's data come first, and then the largest."""
    pairs = judgement.pairs
    wrong = judgement.verdicts.with_columns(
        pairs.hit("request_id"),
        pairs.hit("model"),
        is_estimate=pl.col("basis").is_in(ESTIMATED_BASES),
    ).filter(verdict=WRONG)
    hits_of_the_model = pl.len().over("cause", "model").cast(pl.Int64)
    causes = (
        wrong.sort(-hits_of_the_model, maintain_order=True)
        .group_by(rule="cause")
        .agg(
            hits=pl.len(),
            estimated_hits=pl.col("is_estimate").sum(),
            models=pl.col("model").drop_nulls().unique(maintain_order=True),
            example=pl.col("request_id").sort_by("is_estimate", maintain_order=True).first(),
            exposes=pl.col("exposes").any(),
        )
        .sort("exposes", "hits", "rule", descending=[True, True, False], nulls_last=True)
    )
    return [Cause(**row) for row in causes.drop("exposes").iter_rows(named=True)]
