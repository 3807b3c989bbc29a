"""The judge's last tier: a local model reads what the rules left open, within a budget."""

import numpy as np
import polars as pl

from cachelint.audit.pairs import Pairs
from cachelint.pipeline.verifier import CORRECT_BELOW, WRONG_ABOVE, Verifier

_SEED = 0


def read_with_model(pairs: Pairs, undecided: pl.Series) -> pl.DataFrame:
    """For each pair `p_wrong` and `model_says` or, past the budget, `share_in_stratum`."""
    table = pl.DataFrame(
        {"number": pairs.difference_number, "workload": pairs.workload, "open": undecided}
    ).with_columns(strict=False, p_wrong=pl.lit(None, pl.Float64))
    use_model = pairs.settings.use_model and undecided.any()
    if use_model:
        table = table.with_columns(strict=pairs.exacting(undecided) | pairs.marked_strict)
        distinct = (
            table.filter("open").select("number", "workload", "strict").unique(maintain_order=True)
        )
        chosen = _stratified_sample(distinct, pairs.settings.max_model_pairs)
        scores = Verifier(pairs.models).p_wrong(
            [pairs.differences[at].passages for at in chosen["number"]], chosen["strict"].to_list()
        )
        scored = chosen.select(
            "number", "strict", open=True, p_wrong=pl.Series(scores, dtype=pl.Float64)
        )
        table = table.drop("p_wrong").join(
            scored, on=["number", "strict", "open"], how="left", maintain_order="left"
        )
    p_wrong = pl.col("p_wrong")
    share = (p_wrong >= WRONG_ABOVE).mean()
    return table.select(
        p_wrong,
        model_says=pl.when(p_wrong >= WRONG_ABOVE)
        .then(pl.lit("wrong"))
        .when(p_wrong <= CORRECT_BELOW)
        .then(pl.lit("correct")),
        share_in_stratum=pl.when(pl.col("open") & p_wrong.is_null() & use_model).then(
            pl.coalesce(share.over("workload"), share, 0.0)
        ),
    )


def _stratified_sample(distinct: pl.DataFrame, budget: int) -> pl.DataFrame:
    """Each workload gets its share of the budget, and a small one gets a few pairs first."""
    if len(distinct) <= budget:
        return distinct
    lots = pl.Series(np.random.default_rng(_SEED).random(len(distinct)))
    place = pl.col("lot").rank("ordinal").over("workload")
    turn = pl.when(place <= 10).then(place / 10 - 1).otherwise(place / pl.len().over("workload"))
    return distinct.with_columns(lot=lots).sort(turn, "lot").head(budget).drop("lot")
