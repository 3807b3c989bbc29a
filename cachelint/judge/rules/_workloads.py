import polars as pl

from cachelint.judge.pairs import Pairs, Skip
from cachelint.judge.rule import RuleResult


def workload_counts(pairs: Pairs) -> pl.DataFrame:
    if pairs.traffic.is_sample:
        raise Skip("drop --sample")
    rows = pairs.traffic.rows.with_columns(pairs.traffic.workloads).filter("selected")
    return (
        rows.drop_nulls("workload")
        .group_by("workload")
        .agg(
            requests=pl.len(),
            distinct=pl.col("request_key").n_unique(),
            cost=pl.col("cost_usd").filter(~pl.col("cache_hit")).mean(),
        )
        .join(
            pl.DataFrame([pairs.workload])
            .filter(~pairs.mismatched)
            .group_by("workload")
            .len("useful_hits"),
            on="workload",
            how="left",
        )
        .with_columns(pl.col("useful_hits").fill_null(0))
        .sort("workload")
    )


def about(pairs: Pairs, workloads: pl.DataFrame) -> RuleResult:
    names = workloads["workload"].to_list()
    if not names:
        return RuleResult()
    listed = ", ".join(pairs.traffic.workload_names[name] for name in names[:5])
    return RuleResult(
        noted=pairs.workload.is_in(names).fill_null(False),
        detail=(
            f"{workloads['requests'].sum():,} requests, in "
            f"{listed}{' and more' * (len(names) > 5)}."
        ),
    )
