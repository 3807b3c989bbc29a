"""The judge's last tier: local models read what the rules left open, within a budget."""

import numpy as np
import polars as pl

from cachelint.judge.pairs import Pairs
from cachelint.judge.scoring import Score, scores
from cachelint.models.verifier import CORRECT_BELOW, WRONG_ABOVE

_SEED = 0
_STRATUM = ("workload", "stratum")
_CASE = ("number", "answer_number", "strictness", "open")
# A sweep forms many pairs that no cache served. A few of them are enough to draw its curves.
_SWEEP_DIVISOR = 25
_FALSE_SHARE_OF_CALLS = 0.2
# Of right pairs, about this times (1 - p) score above p, in the sets of docs/numbers.md.
_RIGHT_PAIRS_TAIL = 0.5
_SCORE_TYPES = {"p_wrong": pl.Float64, "is_of_pair_alone": pl.Boolean, "contested": pl.Boolean}


def read_with_model(pairs: Pairs, undecided: pl.Series) -> pl.DataFrame:
    """For each pair `p_wrong` and `model_says` or, past the budget, `share_in_stratum`."""
    to_read = undecided & pairs.settings.use_model
    table = pl.DataFrame(
        {
            "number": pairs.difference_number,
            "answer_number": pairs.frame["answer_number"],
            "strictness": pairs.strictness(to_read),
            "open": to_read,
            "workload": pairs.workload,
            "stratum": pairs.frame["stratum"],
        }
    ).with_row_index("pair")
    chosen = _within_budget(table, pairs.settings.max_model_pairs)
    found: list[Score] = []
    if len(chosen):
        hits = [pairs.served(at) for at in chosen["pair"]]
        found = scores(hits, chosen["strictness"].to_list(), pairs.models)
    scored = chosen.select(_CASE).hstack(pl.DataFrame(found, _SCORE_TYPES, orient="row"))
    flips = [pairs.differences[at].flip for at in chosen["number"]]
    scored = scored.with_columns(flip=pl.Series(flips, dtype=pl.String)).unique(_CASE)
    table = table.join(scored, _CASE, "left", nulls_equal=True, maintain_order="left")
    return _with_unread(table.with_columns(model_says=_verdict()))


def _within_budget(table: pl.DataFrame, budget: int) -> pl.DataFrame:
    """One row for each distinct case that the models are to read."""
    distinct = (
        table.filter("open")
        .group_by(*_CASE, "workload", maintain_order=True)
        .agg(pl.col("pair").first(), pl.col("stratum").min(), hits=pl.len())
    )
    served = pl.col("stratum") == 0
    return pl.concat(
        [
            _stratified_sample(distinct.filter(served), budget),
            _stratified_sample(distinct.filter(~served), budget // _SWEEP_DIVISOR),
        ]
    )


def _verdict() -> pl.Expr:
    p_wrong = pl.col("p_wrong")
    stands_out = ~pl.col("is_of_pair_alone") | _stands_out(p_wrong)
    return (
        pl.when(p_wrong >= WRONG_ABOVE, stands_out)
        .then(pl.lit("wrong"))
        .when(p_wrong <= CORRECT_BELOW, ~pl.col("contested"))
        .then(pl.lit("correct"))
    )


def _stands_out(p_wrong: pl.Expr) -> pl.Expr:
    """Are there far more such scores than right pairs alone would give? (Benjamini-Hochberg.)

    Among thousands of good paraphrases, a few hundred score high by mistake.
    """
    peers = [*_STRATUM, "flip"]
    by_chance = _RIGHT_PAIRS_TAIL * (1 - p_wrong) * p_wrong.count().over(peers)
    as_high = p_wrong.rank("max", descending=True).over(peers)
    passes = by_chance <= _FALSE_SHARE_OF_CALLS * as_high
    return p_wrong >= pl.when(passes).then(p_wrong).min().over(peers)


def _with_unread(table: pl.DataFrame) -> pl.DataFrame:
    """Let the pairs that were read speak for those of their stratum that were not."""
    is_read = pl.col("p_wrong").is_not_null()
    # A pair's chance to be read went by its hits, so here each counts once.
    table = table.with_columns(
        once=is_read / pl.len().over(*_STRATUM, *_CASE), unread=pl.col("open") & ~is_read
    )
    once, unread = pl.col("once"), pl.col("unread")
    share_wrong = (once.filter(pl.col("model_says") == "wrong").sum() / once.sum()).fill_nan(None)
    unread_for_each_read = (unread.sum() / once.sum()).over(_STRATUM)
    return table.select(
        "p_wrong",
        "model_says",
        "contested",
        share_in_stratum=pl.when(unread).then(
            pl.coalesce(share_wrong.over(_STRATUM), share_wrong.over("workload"), share_wrong, 0.0)
        ),
        stands_for=pl.when(once.sum().over(_STRATUM) == 0)
        .then(1.0)
        .when(unread)
        .then(0.0)
        .otherwise(1 + once * unread_for_each_read),
    )


def _stratified_sample(distinct: pl.DataFrame, budget: int) -> pl.DataFrame:
    """Each stratum gets its share of the budget, and a small one gets a few pairs first.

    Within one, a pair with many hits is the likelier to be read.
    """
    if len(distinct) <= budget:
        return distinct
    random_keys = pl.Series(np.random.default_rng(_SEED).random(len(distinct))) / distinct["hits"]
    place = pl.col("random_key").rank("ordinal").over(_STRATUM)
    turn = pl.when(place <= 10).then(place / 10 - 1).otherwise(place / pl.len().over(_STRATUM))
    return (
        distinct.with_columns(random_key=random_keys)
        .sort(turn, "random_key")
        .head(budget)
        .drop("random_key")
    )
