"""Which unsettled hits to label, so that the interval narrows most."""

import numpy as np
import polars as pl
from xxhash import xxh3_64_intdigest

from cachelint.errors import InputError
from cachelint.labels.labels import Labels

BAND_EDGES = (0.06, 0.2, 0.7)
UNREAD = len(BAND_EDGES) + 1
"""The band of hits that no model read."""
# About sqrt(p (1 - p)) at the error rates that the bands show, which is Neyman's allocation. Kept
# flat enough that a judge which is wrong about a band cannot cost much.
_WEIGHT_OF_BAND = np.array([1.0, 1.3, 1.7, 1.9, 1.4])


def band(p_wrong: pl.Expr) -> pl.Expr:
    edges_passed = pl.sum_horizontal(p_wrong > edge for edge in BAND_EDGES)
    return pl.when(p_wrong.is_null()).then(UNREAD).otherwise(edges_passed)


def draw(verdicts: pl.DataFrame, labels: Labels, count: int, seed: int = 0) -> pl.DataFrame:
    """Rows for a labels file, in random order, with `pair`: their index in `verdicts`.

    A larger `count` gives the same rows and then more, so that labelling can stop and resume.
    """
    population = labels.population(verdicts)
    open_pairs = (
        labels.named(verdicts)
        .with_row_index("pair")
        .with_columns(verdicts["band"], is_done=verdicts["sample_weight"].is_not_null())
        .drop_nulls("band")
    )
    names = open_pairs.select(pl.concat_str("request_id", "origin_id", separator=" ")).to_series()
    random_keys = np.array([xxh3_64_intdigest(name.encode(), seed) for name in names], np.float64)
    weights = _WEIGHT_OF_BAND[open_pairs["band"].to_numpy()]
    done = int(open_pairs["is_done"].sum())
    count = min(max(count, done), len(open_pairs))
    chances = np.ones(count)
    if count < len(open_pairs):
        chances = np.minimum(1, weights * count / max(weights.sum(), 1))
    chosen = np.argsort(random_keys / weights, kind="stable")[:count]
    drawn = open_pairs.with_columns(
        sampling_probability=pl.Series(chances.round(9)), sampled_from=pl.lit(population)
    )[chosen]
    if not drawn["is_done"].head(done).all():
        raise InputError(
            "The labels so far are a sample that was drawn another way. "
            "Resume with the same --seed and --no-model, or start a new file with --output."
        )
    return labels.tied(drawn.drop("band"))
