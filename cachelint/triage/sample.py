"""Which hits the judge gets to see."""

from dataclasses import dataclass, replace

import polars as pl

from cachelint.log.keys.draw import share_out

_LEAST_A_GROUP = {"differs": 20, "unchecked": 20, "repeats": 3}
_MOST = 4_000
_HITS_AN_ENTRY = 16

STRATUM = (
    pl.when("ambiguous")
    .then(pl.lit("ambiguous"))
    .when("differs")
    .then(pl.lit("differs"))
    .when("unchecked")
    .then(pl.lit("unchecked"))
    .otherwise(pl.lit("repeats"))
)
"""An ambiguous hit has no one origin to be judged beside, so none is drawn."""
RANDOM_KEY = pl.struct("request_id", "timestamp").hash()


@dataclass(frozen=True)
class Budget:
    """How many hits of each stratum, over all groups."""

    differs: int
    unchecked: int
    repeats: int
    for_entries: int

    @property
    def total(self) -> int:
        return self.differs + self.unchecked + self.repeats + self.for_entries

    def for_groups(self, groups: int) -> "Budget":
        """Up to a point, many groups get a larger sample and not a thinner one."""
        wanted = {name: min(least * groups, _MOST) for name, least in _LEAST_A_GROUP.items()}
        return replace(self, **{name: max(getattr(self, name), wanted[name]) for name in wanted})


def with_sample(hits: pl.DataFrame, budget: Budget) -> pl.DataFrame:
    """Adds `stratum`, and two flags.

    - `for_share`: in an even draw from its group and stratum, so it can speak for the others.
    - `sampled`: that, or one of a few more from the entries that serve the most requests.
    """
    hits = hits.with_columns(stratum=STRATUM, random_key=RANDOM_KEY)
    sizes = hits.group_by("group", "stratum").len().sort("group")
    shares = []
    for stratum, least in _LEAST_A_GROUP.items():
        groups = sizes.filter(stratum=stratum)
        most = getattr(budget, stratum)
        share = share_out(groups["len"].to_list(), most, min(least, most))
        shares.append(groups.select("group", "stratum", share=pl.Series(share, dtype=pl.UInt32)))
    hits = hits.join(pl.concat(shares), ["group", "stratum"], "left", maintain_order="left")
    place = pl.col("random_key").rank("ordinal").over("group", "stratum")
    hits = hits.with_columns(for_share=(place <= pl.col("share")).fill_null(False))
    more = _of_heaviest_entries(hits.filter(stratum="differs"), budget.for_entries)
    sampled = pl.col("for_share") | pl.col("row").is_in(more.implode())
    return hits.with_columns(sampled=sampled).drop("share", "random_key")


def _of_heaviest_entries(differing: pl.DataFrame, most: int) -> pl.Series:
    heaviest = (
        differing.group_by("entry")
        .agg(requests=pl.col("identity").n_unique(), first=pl.min("row"))
        .top_k(most, by=["requests", "first"], reverse=[False, True])
    )
    return (
        differing.join(heaviest, "entry")
        .filter(pl.col("random_key").rank("ordinal").over("entry") <= _HITS_AN_ENTRY)
        .sort("requests", "first", "row", descending=[True, False, False])["row"]
        .head(most)
    )
