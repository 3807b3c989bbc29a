"""What a labelled sample says about the hits that nothing else settles.

The judge's scores divide those hits into bands, and each band's error rate comes from its labels
alone. A weak judge therefore costs width, and never validity.
"""

from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.special import betaincinv

Floats = NDArray[np.float64]
_TAIL = 0.025


class Estimate(NamedTuple):
    """Counts of wrong hits, among the `covered` ones that a sample speaks for."""

    covered: float
    low: float
    low_centre: float
    """With the sample's unsure labels as correct. `high_centre` has them as wrong."""
    high_centre: float
    high: float
    model_share: float
    """What the model's verdicts gave for the same hits."""


class _Band(NamedTuple):
    unlabelled: float
    weights: Floats
    wrong: Floats


def estimate(verdicts: pl.DataFrame) -> Estimate | None:
    """Needs `band`, `sample_weight`, `sample_wrong` and `undecided`."""
    lows: list[_Band] = []
    highs: list[_Band] = []
    model_share = 0.0
    for band in verdicts.drop_nulls("band").partition_by("band"):
        sample, open_hits = band.drop_nulls("sample_weight"), band.filter("undecided")
        if len(sample) and len(open_hits):
            weights, covered = sample["sample_weight"].to_numpy(), band["covered_share"][0]
            for bands, unsure in ((lows, False), (highs, True)):
                wrong = sample["sample_wrong"].fill_null(unsure).cast(pl.Float64).to_numpy()
                bands.append(_Band(covered * len(open_hits), weights, wrong))
            model_share += covered * open_hits["expected_wrong"].sum()
    if not lows:
        return None
    size = sum(band.unlabelled for band in lows)
    return Estimate(
        size,
        size * min(_end(lows, at, 0.0, _TAIL) for at in range(len(lows))),
        size * _moments(lows)[0],
        size * _moments(highs)[0],
        size * max(_end(highs, at, 1.0, 1 - _TAIL) for at in range(len(highs))),
        model_share,
    )


def _end(bands: list[_Band], at: int, adverse: float, quantile: float) -> float:
    """With one more, adverse, label in one band. For a single even band, it is Clopper-Pearson."""
    band = bands[at]
    padded = _Band(
        band.unlabelled, np.append(band.weights, band.weights.max()), np.append(band.wrong, adverse)
    )
    mean, variance = _moments([*bands[:at], padded, *bands[at + 1 :]])
    if variance <= 0:
        return mean
    size = mean * (1 - mean) / variance
    return float(betaincinv(mean * size, (1 - mean) * size, quantile))


def _moments(bands: list[_Band]) -> tuple[float, float]:
    total = sum(band.unlabelled for band in bands)
    mean = variance = 0.0
    for unlabelled, weights, wrong in bands:
        shares = weights / weights.sum()
        rate = float(shares @ wrong)
        mean += unlabelled / total * rate
        variance += (unlabelled / total) ** 2 * float(shares**2 @ (wrong - rate) ** 2)
    return min(mean, 1.0), variance if 1e-12 < mean < 1 - 1e-12 else 0.0
