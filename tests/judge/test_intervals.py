import numpy as np
import polars as pl
import pytest
from scipy.stats import binomtest

from cachelint.judge.rates import clopper_pearson
from cachelint.labels.estimates import estimate


@pytest.mark.parametrize(("wrong", "hits"), [(0, 1), (0, 300), (7, 50), (50, 50)])
def test_the_interval_is_clopper_pearson(wrong, hits):
    assert clopper_pearson(wrong, wrong, hits) == pytest.approx(
        tuple(binomtest(wrong, hits).proportion_ci())
    )


def test_unsure_hits_raise_only_the_upper_end():
    assert clopper_pearson(3, 20, 100) == (
        clopper_pearson(3, 3, 100)[0],
        clopper_pearson(20, 20, 100)[1],
    )


@pytest.mark.parametrize(
    "rates", [(0.01, 0.05, 0.2, 0.8), (0.3, 0.1, 0.02, 0.0), (0.004,) * 4],
    ids=["good judge", "judge the wrong way round", "rare errors"],
)  # fmt: skip
def test_a_sample_covers_the_truth_whatever_the_judge_is_worth(rates):
    rng = np.random.default_rng(0)
    band = rng.choice(4, 4_000, p=[0.6, 0.25, 0.12, 0.03])
    wrong = rng.random(len(band)) < np.array(rates)[band]
    chance = np.array([0.05, 0.07, 0.09, 0.1])[band]
    hits = pl.DataFrame({"band": band, "sample_wrong": wrong}).with_columns(
        covered_share=1.0, expected_wrong=0.0
    )
    covered = 0
    for _ in range(100):
        drawn = rng.random(len(band)) < chance
        weight = pl.when(pl.Series(drawn)).then(pl.Series(1 / chance))
        found = estimate(hits.with_columns(sample_weight=weight, undecided=pl.Series(~drawn)))
        covered += found.low <= wrong[~drawn].sum() <= found.high
        assert found.high - found.low < 0.14 * len(band)
    assert covered >= 92
