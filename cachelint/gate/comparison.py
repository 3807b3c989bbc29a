"""Does a new policy serve a higher share of wrong hits than the old one, on the same requests?

The comparison is paired: a hit that both policies serve is judged once, and nearly cancels.
"""

import math
from dataclasses import dataclass

import polars as pl
from scipy.special import ndtri

from cachelint.gate.check import Outcome
from cachelint.judge.judge import WRONG
from cachelint.judge.rates import CONFIDENCE
from cachelint.replay.replay import PolicyRun

# Fewer pairs than this cannot speak for those past the model's budget.
_FEWEST_READ = 30


@dataclass(frozen=True)
class PolicyHits:
    hits: int
    own_hits: int
    """Those that the other policy does not serve from the same entry."""
    wrong: float
    """Known or estimated, among the hits that were judged."""
    unread: int
    """Hits that no label, rule or model judged."""

    @property
    def wrong_share(self) -> float | None:
        judged = self.hits - self.unread
        return self.wrong / judged if judged else None


@dataclass(frozen=True)
class PolicyComparison:
    new: PolicyHits
    old: PolicyHits
    interval: tuple[float, float]
    """Of the new share less the old. It holds whichever way the unread hits and rows fall."""
    unread_width: float
    """How much of that interval is theirs."""
    unread_could_worsen: bool
    """The policies differ on unread hits, which could make the new share the higher one."""
    is_estimate: bool
    """Some of the hits were judged by a model."""

    def outcome(self, max_increase: float) -> Outcome:
        low, high = self.interval
        if low > 0:
            return Outcome.FAILED
        if high > max_increase or self.unread_could_worsen:
            return Outcome.UNDECIDED
        return Outcome.PASSED


def chance_wrong() -> pl.Expr:
    """Of a row of verdicts: 0 or 1 if settled, else the model's estimate, and null if unread."""
    is_wrong = (pl.col("verdict") == WRONG).cast(pl.Float64)
    return pl.when("undecided").then("p_wrong").otherwise(is_wrong)


def paired_hits(new: PolicyRun, old: PolicyRun) -> pl.DataFrame:
    """Each hit of either policy once, with `in_new`, `in_old`, `model` and its `chance` of error.

    `question` is equal for hits that repeat one pair of requests.
    """

    def hits_of(served: PolicyRun, side: str) -> pl.DataFrame:
        pairs = served.judgement.pairs
        return served.judgement.verdicts.select(
            "hit",
            "origin",
            "past_budget",
            side=pl.lit(side),
            chance=chance_wrong(),
            model=pairs.hit("model"),
            question=pl.struct(a=pairs.hit("identity"), b=pairs.origin("identity")).hash(),
        )

    both = pl.concat([hits_of(new, "new"), hits_of(old, "old")])
    return both.group_by("hit", "origin", maintain_order=True).agg(
        pl.col("model", "question").first(),
        pl.col("chance").drop_nulls().first(),
        pl.col("past_budget").any(),
        in_new=(pl.col("side") == "new").any(),
        in_old=(pl.col("side") == "old").any(),
    )


def compare(
    hits: pl.DataFrame, unread_rows: int = 0, confidence: float = CONFIDENCE
) -> PolicyComparison:
    """`hits` is from `paired_hits`. `unread_rows` of the log could have been anyone's hits."""
    hits = _with_sampled_chances(hits)
    new, old = _side(hits, "in_new", "in_old"), _side(hits, "in_old", "in_new")
    # What one hit adds to the difference of the two shares, if it is wrong.
    in_new, in_old = pl.col("in_new") / max(new.hits, 1), pl.col("in_old") / max(old.hits, 1)
    hits = hits.with_columns(effect=in_new - in_old)
    difference = float((hits["effect"] * hits["chance"]).sum())

    unread = hits.filter(pl.col("chance").is_null())
    may_fall = -float(unread["effect"].clip(None, 0).sum())
    may_rise = float(unread["effect"].clip(0, None).sum())
    differ_unread = (unread["in_new"] != unread["in_old"]).any()
    unread_could_worsen = differ_unread and round(difference + may_rise, 9) > 0
    may_fall += unread_rows / max(old.hits + unread_rows, 1)
    may_rise += unread_rows / max(new.hits + unread_rows, 1)

    noise = 0.0
    if (variance := _variance(hits, new, old)) > 1e-18:
        # The extra hit keeps small counts honest: six new errors fail, as in an exact sign test.
        one_hit = 1 / max(new.hits, 1)
        z_score = float(ndtri((1 + confidence) / 2))
        noise = z_score * math.sqrt(variance) + one_hit
    low, high = difference - may_fall - noise, difference + may_rise + noise
    return PolicyComparison(
        new,
        old,
        interval=(round(max(low, -1), 9), round(min(high, 1), 9)),
        unread_width=may_fall + may_rise,
        unread_could_worsen=unread_could_worsen,
        is_estimate=hits["chance"].is_between(0, 1, "none").any(),
    )


def _with_sampled_chances(hits: pl.DataFrame) -> pl.DataFrame:
    """Past its budget the model reads a random sample, which speaks for the hits like it."""
    sides = ("in_new", "in_old")
    is_estimated = pl.col("chance").is_between(0, 1, "none")
    read = pl.col("chance").filter(is_estimated & pl.col("question").is_first_distinct())
    is_sampled = pl.col("chance").is_null() & pl.col("past_budget")
    is_sampled &= read.count().over(sides) >= _FEWEST_READ
    return hits.with_columns(
        chance=pl.when(is_sampled).then(read.mean().over(sides)).otherwise("chance"),
        sample_variance=pl.when(is_sampled).then((read.var() / read.count()).over(sides)),
    )


def _side(hits: pl.DataFrame, ours: str, theirs: str) -> PolicyHits:
    served = hits.filter(ours)
    own = int((~served[theirs]).sum())
    return PolicyHits(
        len(served), own, float(served["chance"].sum()), served["chance"].null_count()
    )


def _variance(hits: pl.DataFrame, new: PolicyHits, old: PolicyHits) -> float:
    """Of the difference, from three kinds of luck."""
    chance, effect = pl.col("chance"), pl.col("effect")

    def influence_on_share(side: PolicyHits, is_served: str) -> pl.Expr:
        return pl.col(is_served) * (chance - (side.wrong_share or 0)) / max(side.hits, 1)

    # Which requests the log happens to hold: the delta method, for a difference of two ratios.
    influence = influence_on_share(new, "in_new") - influence_on_share(old, "in_old")
    requests = hits.group_by("hit").agg(part=influence.sum() ** 2)
    # Whether an estimated pair is really wrong. All its repeats are right or wrong together.
    deviation = (chance * (1 - chance)).sqrt()
    pairs = hits.group_by("question").agg(part=(effect * deviation).sum() ** 2)
    # Which pairs the model read.
    samples = (
        hits.drop_nulls("sample_variance")
        .group_by("in_new", "in_old")
        .agg(part=effect.sum() ** 2 * pl.col("sample_variance").first())
    )
    return sum(math.fsum(each["part"]) for each in (requests, pairs, samples))
