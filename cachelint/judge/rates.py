"""From verdicts to a false-positive rate, with an interval that hides no doubt."""

import math
from dataclasses import dataclass

import polars as pl
from scipy.special import betaincinv

from cachelint.judge.fit import ESTIMATED_BASES
from cachelint.labels.estimates import Estimate, estimate

CONFIDENCE = 0.95
WORST_FALSE_ALARM_RATE = 0.22
"""The highest share of right pairs that scored as wrong in any set of docs/numbers.md."""
_BASES = ("label", "identical", "rule", "answers", "model", "llm")


def clopper_pearson(
    fewest: float, most: float, trials: float, confidence: float = CONFIDENCE
) -> tuple[float, float]:
    """The exact interval for a count that is only known to lie from `fewest` to `most`."""
    tail = (1 - confidence) / 2
    lower = betaincinv(fewest, trials - fewest + 1, tail) if fewest else 0.0
    upper = betaincinv(most + 1, trials - most, 1 - tail) if most < trials else 1.0
    return float(lower), float(upper)


@dataclass(frozen=True)
class Rate:
    hits: int
    wrong: int
    """For any reason: mismatch, leak, stale or unfit."""
    correct: int
    unsure: int
    mismatched: int
    leaks: int
    stale: int
    unfit: int
    false_positive_rate: float | None
    interval: tuple[float, float] | None
    basis: str
    known_mismatched: int
    """By a label or a rule. The interval's lower end counts these in full."""
    undecided: int
    """Not known either way, whatever the model thinks. Its upper end counts these too."""
    past_budget: int
    estimated_wrong: int
    """Of `wrong`, those that nothing but an estimate makes so."""
    sampled: int
    """Labels that stand for undecided hits too."""

    @property
    def at_least(self) -> float:
        return self.interval[0] if self.interval else 0.0

    @property
    def at_most(self) -> float:
        return self.interval[1] if self.interval else 1.0


def rate_of(verdicts: pl.DataFrame) -> Rate:
    return _rate(estimate(verdicts), **verdicts.select(**_counts()).row(0, named=True))


def rates_by(verdicts: pl.DataFrame, groups: pl.Series) -> dict[str | None, Rate]:
    """The worst group first."""
    verdicts = verdicts.with_columns(group=groups.cast(pl.String))
    counts = verdicts.group_by("group").agg(**_counts())
    sampled = verdicts.filter(pl.col("sample_weight").count().over("group") > 0)
    estimates = {name: estimate(rows) for (name,), rows in sampled.group_by("group")}
    ordered = counts.sort("wrong", "hits", "group", descending=[True, True, False])
    return {
        (name := row.pop("group")): _rate(estimates.get(name), **row)
        for row in ordered.iter_rows(named=True)
    }


def _counts() -> dict[str, pl.Expr]:
    fit, basis = pl.col("fit"), pl.col("fit_basis")
    known = ~pl.col("undecided")
    return {
        "hits": pl.len(),
        **{
            verdict: (pl.col("verdict") == verdict).sum()
            for verdict in ("wrong", "correct", "unsure")
        },
        "mismatched": (fit == "wrong").sum(),
        "leaks": pl.col("leak").sum(),
        "stale": pl.col("stale").sum(),
        "unfit": pl.col("unfit").sum(),
        "expected": pl.col("expected_wrong").sum(),
        "lucky": pl.col("luck").filter(~known, fit == "wrong").sum(),
        "bases": basis.filter(fit != "unsure").unique().str.join(" "),
        "known_mismatched": (known & (fit == "wrong")).sum(),
        "undecided": (~known).sum(),
        "estimated_wrong": (
            (pl.col("verdict") == "wrong") & pl.col("basis").is_in(ESTIMATED_BASES)
        ).sum(),
        "past_budget": pl.col("past_budget").sum(),
        "sampled": pl.col("sample_weight").count(),
    }


def _rate(
    sample: Estimate | None, expected: float, lucky: float, bases: str, **counts: int
) -> Rate:
    hits, known = counts["hits"], counts["known_mismatched"]
    interval = clopper_pearson(known, known + counts["undecided"], hits) if hits else None
    if interval:
        estimated = _surely_wrong(counts["mismatched"] - known - lucky, counts["undecided"])
        interval = clopper_pearson(known + estimated, hits, hits)[0], interval[1]
    if sample and interval:
        expected += (sample.low_centre + sample.high_centre) / 2 - sample.model_share
        # Labels know better than the judge's estimates.
        widest = clopper_pearson(known, known + counts["undecided"], hits)
        narrowed = _with_sample(sample, known, counts["undecided"], hits)
        interval = max(widest[0], narrowed[0]), min(widest[1], narrowed[1])
    return Rate(
        **counts,
        false_positive_rate=round(expected, 6) / hits if hits else None,
        interval=interval,
        basis="+".join(basis for basis in _BASES if basis in bases.split()) or "none",
    )


def _surely_wrong(called: float, undecided: int) -> float:
    """How many of the hits called wrong on an estimate are left, after the worst false alarms."""
    least_share = clopper_pearson(called, called, undecided)[0]
    return undecided * max(least_share - WORST_FALSE_ALARM_RATE, 0) / (1 - WORST_FALSE_ALARM_RATE)


def _with_sample(sample: Estimate, known: int, undecided: int, hits: int) -> tuple[float, float]:
    """Two kinds of luck add in squares: which hits the log has, and which were labelled."""
    fewest = known + sample.low_centre
    most = min(hits, known + sample.high_centre + undecided - sample.covered)
    lower, upper = clopper_pearson(fewest, most, hits)
    return (
        fewest / hits - math.hypot(fewest / hits - lower, (sample.low_centre - sample.low) / hits),
        most / hits + math.hypot(upper - most / hits, (sample.high - sample.high_centre) / hits),
    )
