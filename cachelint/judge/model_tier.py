"""The judge's last tier: a local model reads what the rules left open, within a budget."""

import numpy as np
import polars as pl

from cachelint.judge.pairs import Pairs
from cachelint.models.verifier import CORRECT_BELOW, WRONG_ABOVE, Verifier

_SEED = 0
_STRATUM = ("workload", "stratum")
# A sweep forms many pairs that no cache served. A few of them are enough to draw its curves.
_SWEEP_DIVISOR = 25


def read_with_model(pairs: Pairs, undecided: pl.Series) -> pl.DataFrame:
    """For each pair `p_wrong` and `model_says` or, past the budget, `share_in_stratum`."""
    table = pl.DataFrame(
        {
            "number": pairs.difference_number,
            "workload": pairs.workload,
            "stratum": pairs.strata,
            "open": undecided,
        }
    ).with_columns(strict=False, p_wrong=pl.lit(None, pl.Float64))
    use_model = pairs.settings.use_model and undecided.any()
    if use_model:
        table = table.with_columns(strict=pairs.exacting(undecided) | pairs.marked_strict)
        distinct = (
            table.filter("open")
            .group_by("number", "workload", "strict", maintain_order=True)
            .agg(pl.col("stratum").min(), hits=pl.len())
        )
        budget, served = pairs.settings.max_model_pairs, pl.col("stratum") == 0
        chosen = pl.concat(
            [
                _stratified_sample(distinct.filter(served), budget),
                _stratified_sample(distinct.filter(~served), budget // _SWEEP_DIVISOR),
            ]
        )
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
    # A pair's chance to be read went by its hits, so here each counts once.
    once = p_wrong.is_not_null() / pl.len().over(*_STRATUM, "number", "open")
    table = table.with_columns(once=once, unread=pl.col("open") & p_wrong.is_null() & use_model)
    read, unread = pl.col("once").sum(), pl.col("unread")
    share = (pl.col("once").filter(p_wrong >= WRONG_ABOVE).sum() / read).fill_nan(None)
    return table.select(
        p_wrong,
        model_says=pl.when(p_wrong >= WRONG_ABOVE)
        .then(pl.lit("wrong"))
        .when(p_wrong <= CORRECT_BELOW)
        .then(pl.lit("correct")),
        share_in_stratum=pl.when(unread).then(
            pl.coalesce(share.over(_STRATUM), share.over("workload"), share, 0.0)
        ),
        stands_for=pl.when(read.over(_STRATUM) > 0)
        .then(~unread + pl.col("once") * (unread.sum() / read).over(_STRATUM))
        .otherwise(1.0),
    )


def _stratified_sample(distinct: pl.DataFrame, budget: int) -> pl.DataFrame:
    """Each stratum gets its share of the budget, and a small one gets a few pairs first.

    Within one, a pair with many hits is the likelier to be read.
    """
    if len(distinct) <= budget:
        return distinct
    lots = pl.Series(np.random.default_rng(_SEED).random(len(distinct))) / distinct["hits"]
    place = pl.col("lot").rank("ordinal").over(_STRATUM)
    turn = pl.when(place <= 10).then(place / 10 - 1).otherwise(place / pl.len().over(_STRATUM))
    return distinct.with_columns(lot=lots).sort(turn, "lot").head(budget).drop("lot")
