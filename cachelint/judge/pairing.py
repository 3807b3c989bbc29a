"""Which row each hit is compared with. A frame of pairs has these columns:

- `hit`, `origin`: rows of the log. Unless `origin_known`, the second only stands in for the origin.
- `answer_number`: the served answer's place in `Traffic.answers`, if it is known.
- `logged`: the log's own cache served it, and not a replay.
- `stratum`: 0 for a pair that speaks for what a cache usually serves. A caller numbers any others,
  such as those of a looser threshold.
- `for_model`: the model tier may read it.
"""

from typing import Any

import polars as pl

from cachelint.judge.evidence.fresh import whole_answer
from cachelint.log.traffic import Traffic

_DISTINCTIVE_ANSWER_BYTES = 40
_ORDINARY = {"stratum": pl.lit(0, pl.UInt32), "for_model": pl.lit(True)}


def logged_pairs(traffic: Traffic) -> pl.DataFrame:
    """Each logged hit with its origin or, where that is unknown, another hit of its entry.

    Of an entry's hits at most one kind can be right, so they are compared with the commonest.
    """
    rows = traffic.rows
    sizes = pl.Series(
        [len(whole_answer(each).encode()) for each in traffic.answers], dtype=pl.UInt32
    )
    # A short answer, or one that some miss gave too, may well have been written many times.
    is_long = pl.lit(sizes).gather("answer_number") >= _DISTINCTIVE_ANSWER_BYTES
    fresh_answers = rows.filter(~pl.col("cache_hit"))["answer"].implode()
    is_distinctive = is_long & ~pl.col("answer").is_in(fresh_answers)
    is_one_entry = pl.col("peer").is_not_null() | is_distinctive
    hits = rows.filter("selected", "cache_hit").with_columns(
        repeats=(pl.len() * pl.col("identity").is_not_null()).over("entry", "identity")
    )
    commonest = pl.col("row").get(pl.col("repeats").arg_max()).over("entry")
    return hits.select(
        hit="row",
        origin=pl.coalesce("origin", pl.when(is_one_entry).then(commonest)),
        origin_known=pl.col("origin").is_not_null(),
        answer_number=pl.coalesce("answer_number", pl.lit(rows["answer_number"]).gather("origin")),
        logged=True,
        **_ORDINARY,
    )


def replayed_pairs(traffic: Traffic, hits: Any, origins: Any) -> pl.DataFrame:
    """Pairs of rows that a policy would form. A logged hit's answer was never its own."""
    pairs = pl.DataFrame({"hit": hits, "origin": origins}, {"hit": pl.UInt32, "origin": pl.UInt32})
    own_answer = traffic.rows.select(
        pl.when(~pl.col("cache_hit")).then("answer_number")
    ).to_series()
    return pairs.with_columns(
        origin_known=pl.col("origin").is_not_null(),
        answer_number=own_answer.gather(pairs["origin"]),
        logged=False,
        **_ORDINARY,
    )
