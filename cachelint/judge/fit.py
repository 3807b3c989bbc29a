"""Does an answer fit its hit? Labels come first, then rules, then what can only be estimated."""

import polars as pl

from cachelint.judge.model_tier import read_with_model
from cachelint.judge.pairs import Pairs
from cachelint.judge.rule import RuleResult
from cachelint.judge.scoring import OVERRULES_BELOW
from cachelint.labels.sampling import band
from cachelint.text.small_print import same_but_for_small_print

CORRECT, WRONG, UNSURE = "correct", "wrong", "unsure"
ESTIMATED_BASES = ("answers", "model")
"""Verdicts on these bases can be mistaken, so they never lower the interval's upper end."""

_P_WRONG_IF_LIKELY = 0.85
_P_WRONG_IF_HARMLESS = 0.02


def fit_of(pairs: Pairs, label: pl.DataFrame, ruling: RuleResult) -> pl.DataFrame:
    """One row a pair, with the columns of `Judgement.verdicts` that are about a mismatch.

    `ruling` is what all the rules on mismatches found.
    """
    comparable = pairs.hit("request").is_not_null() & pairs.origin("request").is_not_null()
    is_cut = (pairs.hit("partial") | pairs.origin("partial")).fill_null(False)
    is_whole = comparable & pairs.frame["origin_known"] & ~is_cut
    # A sampled pair stands for others, so it is scored like them.
    unsettled = label["label"].is_null() | label["sample_weight"].is_not_null()
    is_reworded = pairs.text_differs & ~_is_retyped(pairs, pairs.text_differs & ~ruling.wrong)
    to_read = unsettled & comparable & ~ruling.wrong & is_reworded & pairs.frame["for_model"]
    differs_otherwise = pairs.where_different(lambda each: each.turns_moved or each.is_unexplained)
    can_be_correct = is_whole & ~(ruling.unsure | ruling.likely | differs_otherwise)
    same_question = comparable & ~is_reworded & can_be_correct

    table = pairs.frame.with_columns(
        *read_with_model(pairs, to_read),
        *label,
        can_be_labelled=unsettled & is_whole,
        ruled_wrong=ruling.wrong,
        likely=ruling.likely,
        luck=pairs.luck,
        identical=same_question & ~pairs.text_differs & ~pairs.context_differs,
        same_question=same_question,
        can_be_correct=can_be_correct,
    )
    return _with_weights(_with_fit(table))


def _is_retyped(pairs: Pairs, among: pl.Series) -> pl.Series:
    """The same words with other capitals or closing marks, in a workload that is not strict."""
    same_words = pairs.where_different(lambda each: same_but_for_small_print(*each.texts), among)
    return same_words & (pairs.strictness(same_words) == 0)


def _with_fit(table: pl.DataFrame) -> pl.DataFrame:
    by_model, says = pl.col("p_wrong"), pl.col("model_says")
    overruled = (by_model < OVERRULES_BELOW) & ~pl.col("contested")
    stands = pl.col("likely") & ~overruled.fill_null(False)
    tiers = [
        (pl.col("label"), CORRECT, "label"),
        (~pl.col("label"), WRONG, "label"),
        (pl.col("ruled_wrong"), WRONG, "rule"),
        (pl.col("identical"), CORRECT, "identical"),
        (pl.col("same_question"), CORRECT, "answers"),
        (says == WRONG, WRONG, "model"),
        (stands, WRONG, "answers"),
        ((says == CORRECT) & pl.col("can_be_correct"), CORRECT, "model"),
        (by_model.is_not_null(), UNSURE, "model"),
        (pl.lit(True), UNSURE, "rule"),
    ]
    is_harmless = pl.col("same_question") & ~pl.col("identical") & ~pl.col("ruled_wrong")
    return table.with_columns(
        fit=pl.coalesce(pl.when(test).then(pl.lit(verdict)) for test, verdict, _ in tiers),
        fit_basis=pl.coalesce(pl.when(test).then(pl.lit(basis)) for test, _, basis in tiers),
        p_wrong=pl.when(is_harmless)
        .then(_P_WRONG_IF_HARMLESS)
        .when(stands & ~pl.col("ruled_wrong"))
        .then(pl.max_horizontal(by_model, _P_WRONG_IF_LIKELY))
        .otherwise(by_model),
    )


def _with_weights(table: pl.DataFrame) -> pl.DataFrame:
    """What the rates need: how much each pair counts, and whether a sample can speak for it."""
    is_wrong = (pl.col("fit") == WRONG).cast(pl.Float64)
    is_labelled = pl.col("label").is_not_null()
    is_open = pl.col("can_be_labelled") & ~pl.col("ruled_wrong") & ~pl.col("identical")
    from_stratum = pl.when(~is_labelled, pl.col("fit") != WRONG).then("share_in_stratum")
    weight = pl.when(is_open).then("sample_weight")
    # A sample from one day of a longer log stands for no more hits than it was drawn from.
    drawn_from = weight.sum() + 3 * (weight * (weight - 1)).sum().sqrt()
    return table.select(
        *("hit", "origin", "origin_known", "fit", "stands_for", "luck"),
        fit_basis=pl.when(is_labelled).then("label_basis").otherwise("fit_basis"),
        p_wrong=pl.coalesce(
            pl.when(~is_labelled).then("p_wrong"), pl.when(pl.col("fit") != UNSURE).then(is_wrong)
        ),
        expected_wrong=pl.coalesce(from_stratum, is_wrong),
        past_budget=from_stratum.is_not_null(),
        undecided=(pl.col("fit") == UNSURE) | pl.col("fit_basis").is_in(ESTIMATED_BASES),
        band=pl.when(is_open).then(band(pl.col("p_wrong"))),
        sample_weight=weight,
        sample_wrong=~pl.col("label"),
        covered_share=(drawn_from / is_open.sum()).clip(0, 1),
    )
