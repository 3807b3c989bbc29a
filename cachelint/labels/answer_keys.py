"""Answer keys from a log itself, where a workload gives the same few answers again and again."""

import polars as pl

from cachelint.log.traffic import Traffic

LABELLED_BY = "equal fresh answers"
_MOST_DISTINCT_SHARE = 1 / 3


def keys_from_fresh_answers(traffic: Traffic) -> pl.DataFrame:
    """Rows for a labels file. A logged hit gets the key of a miss with the same request."""
    broken = pl.Series([each.is_broken for each in traffic.answers], dtype=pl.Boolean)
    rows = traffic.rows.with_columns(
        traffic.workloads, broken=broken.gather(traffic.rows["answer_number"])
    )
    fresh = rows.filter(~pl.col("cache_hit"), ~pl.col("broken"), pl.col("identity").is_not_null())
    fresh = fresh.unique(["identity", "answer"]).filter(pl.len().over("identity") == 1)
    answers = pl.col("answer").n_unique().over("workload")
    # One answer to everything is a mock or a fault, and proves nothing.
    grouped = fresh.filter(answers > 1, answers <= _MOST_DISTINCT_SHARE * pl.len().over("workload"))
    keys = grouped.select("identity", answer_key=pl.format("answer-{}", "answer"))
    return (
        rows.join(keys, on="identity", maintain_order="left")
        .select("request_id", "answer_key", labelled_by=pl.lit(LABELLED_BY))
        .unique("request_id", keep="none", maintain_order=True)
    )
