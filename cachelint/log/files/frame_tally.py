"""The counts of queries/tally.sql, in Polars."""

import polars as pl

from cachelint.log.source import SampledPair, Tally

_HIT = pl.col("cache_hit")
_NO_ENTRY = 2**64 - 1
_SUSPECT = pl.col("differs") | pl.col("ambiguous")


def tally_frame(
    linked: pl.DataFrame, by: list[pl.Expr] | None, max_groups: int, sample_size: int
) -> list[Tally]:
    rows = _compared_with_peers(linked).filter("selected")
    if by is None:
        keys = [pl.col("entry").fill_null(_NO_ENTRY).alias("key")]
    else:
        keys = [value.fill_null("").alias(f"key{index}") for index, value in enumerate(by)]
    names = [key.meta.output_name() for key in keys]
    rows = rows.with_columns(keys)

    sizes = rows.group_by(names).agg(
        requests=pl.len(), hits=_HIT.sum(), unflagged=pl.col("unflagged").sum()
    )
    hits = rows.filter(_HIT)
    tallies = sizes.join(hits.group_by(names).agg(**_hit_counts()), on=names, how="left")
    tallies = tallies.with_columns(pl.col(pl.UInt32).fill_null(0))
    listed = pl.lit(True)
    if by is None:
        spread = (pl.col("unchecked") > 0) & (pl.col("unique_requests") != 1) & (pl.col("hits") > 1)
        listed = (pl.col("key") != _NO_ENTRY) & ((pl.col("differing") > 0) | spread)
    badness = pl.col("unique_requests") if by is None else pl.col("differing") + pl.col("unchecked")
    worst = (
        tallies.with_columns(listed=listed)
        .with_columns(
            all_groups=pl.col("listed").sum(),
            all_unchecked=pl.col("unchecked").sum(),
            all_requests=pl.col("requests").sum(),
            all_hits=pl.col("hits").sum(),
        )
        .filter(pl.col("listed") | ((pl.col("all_groups") == 0) & (pl.int_range(pl.len()) == 0)))
        .sort(
            [badness, pl.col("hits"), pl.col("first_seen"), *map(pl.col, names)],
            descending=[True, True] + [False] * (1 + len(names)),
        )
        .head(max_groups)
        .collect()
    )
    samples = _samples(hits.join(worst.lazy(), on=names, how="semi"), names, sample_size)
    records = (
        worst.join(samples, on=names, how="left", maintain_order="left")
        .with_columns(
            pl.col(pl.String).fill_null(""),
            pl.col("tenant_names", "pairs").fill_null([]),
            pl.col("has_origin").fill_null(False),
            values=pl.concat_list(pl.col(names).cast(pl.String)),
        )
        .drop(names)
    )
    found = records.to_dicts()
    for record in found:
        record["pairs"] = [SampledPair(**pair) for pair in record["pairs"]]
    return [Tally(**record) for record in found]


def _compared_with_peers(linked: pl.DataFrame) -> pl.LazyFrame:
    def peers(name: str) -> pl.Expr:
        return pl.col(name).gather("peer")

    has_origin = pl.col("origin").is_not_null()
    differs = pl.col("identity") != peers("identity")
    is_partial = pl.col("partial") | peers("partial")
    return linked.with_columns(
        differs=differs.fill_null(False),
        is_unchecked=~has_origin | differs.is_null() | (~differs & is_partial),
        same_scope=pl.col("scope") == peers("scope"),
        peer_locator=peers("locator"),
        has_origin=has_origin,
        origin_id=pl.when(has_origin).then(peers("request_id")).otherwise("origin_id"),
        response_id=pl.when(has_origin).then(peers("response_id")).otherwise("response_id"),
        answer_or_id=pl.coalesce(
            "answer",
            pl.when(pl.col("response_id").is_not_null()).then(pl.col("response_id").hash()),
        ),
    ).lazy()


def _hit_counts() -> dict[str, pl.Expr]:
    def distinct(values: pl.Expr) -> pl.Expr:
        return values.drop_nulls().n_unique()

    affected = _SUSPECT | pl.col("is_unchecked")
    time = pl.col("timestamp")
    return {
        "unique_requests": distinct(pl.col("request")),
        "unique_responses": distinct(pl.col("answer_or_id")),
        "entries": distinct(pl.col("entry")),
        "differing": _SUSPECT.sum(),
        "ambiguous": pl.col("ambiguous").sum(),
        "unchecked": pl.col("is_unchecked").sum(),
        "first_seen": time.min(),
        "last_seen": time.max(),
        "first_differing": time.filter(_SUSPECT).min(),
        "tenants": distinct(pl.col("tenant").filter(affected)),
        "users": distinct(pl.col("user").filter(affected)),
        "tenant_names": pl.col("tenant").filter(affected).drop_nulls().unique().sort().head(10),
        "first_hit_id": pl.col("request_id").first(),
        **{
            name: pl.col(name).first()
            for name in ("model", "has_origin", "origin_id", "response_id")
        },
    }


def _samples(hits: pl.LazyFrame, names: list[str], size: int) -> pl.DataFrame:
    lot = pl.col("timestamp").dt.epoch("us") % 1_000_003 * 618_035 % 1_000_003
    pair = pl.struct(hit="locator", peer="peer_locator", same_scope="same_scope")
    return (
        hits.filter("differs")
        .sort(lot, pl.col("request"))
        .group_by(names)
        .agg(pairs=pair.head(size))
        .collect()
    )
