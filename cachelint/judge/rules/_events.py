import polars as pl

from cachelint.judge.pairs import Pairs


def happened_since_origin(
    pairs: Pairs, events: pl.DataFrame, name: str, subjects: pl.Series
) -> pl.Series:
    """Did something happen to one of a pair's subjects between storing and serving?"""
    times = pl.DataFrame(
        {name: subjects, "stored": pairs.origin("timestamp"), "served": pairs.hit("timestamp")}
    )
    times = times.with_row_index("pair")
    if subjects.dtype == pl.List:
        times = times.explode(name)
    latest = (
        times.drop_nulls()
        .sort("served")
        .join_asof(
            events.select(name, "time").drop_nulls().sort("time"),
            left_on="served",
            right_on="time",
            by=name,
            check_sortedness=False,
        )
    )
    return pairs.none.clone().scatter(
        latest.filter(pl.col("time") > pl.col("stored"))["pair"].unique(), True
    )
