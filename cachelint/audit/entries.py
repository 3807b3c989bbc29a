"""The audit's verdicts by cache entry, with what a store needs to delete each."""

import polars as pl

from cachelint.judge.judge import CORRECT, UNSURE, WRONG, Judgement


def entries_of(judgement: Judgement) -> pl.DataFrame:
    """One row for each entry that served a hit, the worst first. See docs/eviction.md."""
    is_wrong = pl.col("verdict") == WRONG
    entries = (
        _hits_with_entries(judgement)
        .group_by("identity")
        .agg(
            pl.col("entry", "cache_key", "origin_id", "model").drop_nulls().first(),
            first_hit_id=pl.col("request_id").first(),
            hits=pl.len(),
            wrong_hits=is_wrong.sum(),
            correct_hits=(pl.col("verdict") == CORRECT).sum(),
            unsure_hits=(pl.col("verdict") == UNSURE).sum(),
            cause=pl.col("cause").filter(is_wrong).drop_nulls().mode().min(),
            first_seen=pl.col("timestamp").min(),
            last_seen=pl.col("timestamp").max(),
        )
    )
    evict = pl.col("wrong_hits") > 0
    verdict = (
        pl.when(evict)
        .then(pl.lit(WRONG))
        .when(pl.col("unsure_hits") > 0)
        .then(pl.lit(UNSURE))
        .otherwise(pl.lit(CORRECT))
    )
    return entries.sort(
        "wrong_hits", "unsure_hits", "hits", "first_hit_id", descending=[True, True, True, False]
    ).select(
        "entry",
        "cache_key",
        evict.alias("evict"),
        verdict.alias("verdict"),
        *("hits", "wrong_hits", "correct_hits", "unsure_hits", "cause"),
        *("model", "origin_id", "first_hit_id", "first_seen", "last_seen"),
    )


def entry_of_each_hit(judgement: Judgement) -> pl.Series:
    """For each row of the verdicts, its `entry` in `entries_of`."""
    return _hits_with_entries(judgement)["entry"]


def _hits_with_entries(judgement: Judgement) -> pl.DataFrame:
    """`identity` is equal for the hits of one entry, and `entry` is that entry's name."""
    pairs = judgement.pairs
    of_origin = pl.when("origin_known").then
    hits = judgement.verdicts.select(
        "verdict",
        "cause",
        pairs.hit("request_id"),
        pairs.hit("timestamp"),
        pairs.hit("model"),
        # LiteLLM logs on a miss another key than the one that it then stores the answer under.
        pairs.hit("cache_key"),
        link=pairs.hit("entry"),
        origin_id=pl.coalesce(of_origin(pairs.origin("request_id")), pairs.hit("origin_id")),
        # A stream that is replayed from the cache may get a new id. The store has the origin's.
        response_id=pl.coalesce(of_origin(pairs.origin("response_id")), pairs.hit("response_id")),
    )
    # Hits with no known origin are linked by their answer, which two entries may share.
    own_id = pl.coalesce("response_id", pl.when(pl.col("link").is_null()).then("request_id"))
    names = [
        pl.col(each).drop_nulls().first() for each in ("response_id", "origin_id", "request_id")
    ]
    hits = hits.with_columns(identity=pl.struct("link", "cache_key", own_id))
    return hits.with_columns(entry=pl.coalesce(names).over("identity"))
