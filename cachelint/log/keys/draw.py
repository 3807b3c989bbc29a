"""Which rows an engine sends back when it cannot send them all.

Each hit of a group has the same chance, so an entry's chance grows with its hits: the heaviest
entries are always among those drawn. queries/keys.sql and frames.py both follow `Draw`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import polars as pl

HASH_RANGE = 2**32
# Their names go into a query, which has a limit on its length.
_GROUPS_WITH_OWN_BAR = 500


@dataclass(frozen=True)
class Draw:
    """A hash is *under the bar* if its remainder by `HASH_RANGE` is below its group's bar.

    An engine sends:

    - each hit whose id and time hash under the bar, as `drawn`;
    - one hit for each request and each answer under the bar, so that they can be counted;
    - the earliest miss with the answer, the response id or the link of each drawn hit, as
      `crowded` if it stands for misses with other requests too;
    - a few other misses, drawn like the hits.
    """

    bars: Mapping[str, int]
    other_bar: int
    misses_are_rarer_by: int = 20
    with_ids: tuple[str, ...] = ()
    """Hits that are drawn whatever their hash."""
    same_request_only: bool = False
    """A miss with a drawn hit's answer is sent only if it has that hit's request too."""

    @classmethod
    def of_about(cls, hits: int, census: pl.DataFrame) -> "Draw":
        """Small groups are drawn whole, and the large ones share what is left."""
        largest = census.sort("hits", "group", descending=True).filter(pl.col("hits") > 0)
        named, others = largest[:_GROUPS_WITH_OWN_BAR], largest[_GROUPS_WITH_OWN_BAR:]
        other_hits = int(others["hits"].sum())
        for_others = min(other_hits, hits // 2)
        sizes = named["hits"].to_list()
        shares = share_out(sizes, hits - for_others)
        bars = [HASH_RANGE * share // size for share, size in zip(shares, sizes, strict=True)]
        other_bar = HASH_RANGE * for_others // other_hits if other_hits else 0
        return cls(dict(zip(named["group"], bars, strict=True)), other_bar)

    @property
    def bar(self) -> pl.Expr:
        return pl.col("group").replace_strict(
            self.bars, default=self.other_bar, return_dtype=pl.UInt64
        )

    def under_the_bar(self, hashes: pl.Expr) -> pl.Expr:
        return (hashes % HASH_RANGE < self.bar).fill_null(False)


def share_out(sizes: Sequence[int], budget: int, least: int = 1) -> list[int]:
    """Split a budget evenly, giving none more than its size.

    Where it does not reach to `least` for each, the largest get that and the rest nothing.
    """
    served = sorted(range(len(sizes)), key=lambda at: -sizes[at])
    left = budget
    for place, at in enumerate(served):
        left -= min(sizes[at], least)
        if left < 0:
            del served[place:]
            break
    shares = [0] * len(sizes)
    for place, at in enumerate(reversed(served)):
        shares[at] = min(sizes[at], budget // (len(served) - place))
        budget -= shares[at]
    return shares
