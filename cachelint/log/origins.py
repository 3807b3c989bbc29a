"""Link each hit to the miss that wrote its answer."""

import polars as pl

_HIT = pl.col("cache_hit")


def link_origins(rows: pl.DataFrame, has_links: bool) -> pl.DataFrame:
    """Add to each hit where its answer came from.

    `rows` is in time order, numbered by `row`. `identity` (request and scope) and `answer`
    are hashes, null where not logged. The new columns are:

    - `origin`: the row of the miss that wrote the entry, if known.
    - `peer`: the row to compare with: the origin or, where the entry is certain but its
      origin is out of reach, the entry's first hit.
    - `ambiguous`: several other requests produced this answer, and this one did not.
    - `entry`: equal for the hits of one entry.

    A link must be possible: a hit is not its own origin, and it got its origin's answer.
    Any other link is ignored, and the origin is sought by the answer. An answer that the logger
    cut, which the optional column `answer_is_cut` marks, disproves no link.
    """
    is_cut = pl.col("answer_is_cut") if "answer_is_cut" in rows.columns else pl.lit(False)
    # A hit in the same clock tick as its origin still comes after it.
    ordered = rows.select(
        "row",
        "timestamp",
        "cache_hit",
        "request_id",
        "response_id",
        "origin_id",
        "identity",
        "answer",
        whole_answer=pl.when(~is_cut).then("answer"),
    )
    ordered = ordered.sort("timestamp", "cache_hit", "row").with_row_index("turn")
    misses = ordered.filter(~_HIT, ~pl.col("row").is_in(hits_logged_as_misses(ordered).implode()))
    links_to_itself = (pl.col("origin_id") == pl.col("request_id")) & ~pl.col("origin_id").is_in(
        misses["request_id"].implode()
    )
    hits = ordered.filter(_HIT).with_columns(
        origin_id=pl.when(links_to_itself).then(None).otherwise("origin_id")
    )
    hits = _by_link(hits, misses, has_links)
    hits = hits.join(_by_answer(hits, misses), on="row", how="left")

    # Where misses carry no id, that none has the hit's says nothing.
    may_be_nameless = (
        pl.col("producer_is_nameless").fill_null(False) & pl.col("origin_id").is_null()
    )
    out_of_reach = pl.col("out_of_reach") & ~may_be_nameless
    other = pl.when(~out_of_reach & (pl.col("producers") == 1)).then("last_producer")
    origin = pl.coalesce("linked_origin", "same_request", other)
    peer = pl.coalesce(origin, pl.when(out_of_reach).then("first_hit"))
    links = hits.select(
        "row",
        origin=origin,
        peer=peer,
        ambiguous=(origin.is_null() & ~out_of_reach & (pl.col("producers") > 1)).fill_null(False)
        & pl.col("identity").is_not_null(),
        entry=pl.coalesce(peer.cast(pl.UInt64), "answer"),
    )
    return rows.join(links, on="row", how="left", maintain_order="left")


def hits_logged_as_misses(rows: pl.DataFrame) -> pl.Series:
    """The `row` of each miss that is only a second record of a hit, and so wrote nothing."""
    hits = rows.filter(_HIT).select("request_id", "timestamp", "identity", "answer")
    misses = rows.filter(~_HIT).join(hits, on="request_id", how="semi")
    same_answer = ["request_id", "answer"]
    # Where rows are named after their response, a hit rightly has its origin's name.
    has_own_name = pl.col("request_id").ne_missing(pl.col("response_id"))
    copies = [
        misses.join(hits, on=[*same_answer, "timestamp"], how="semi"),
        misses.filter(has_own_name).join(hits, on=[*same_answer, "identity"], how="semi"),
        # A record from the request's start has no answer yet, and another may have no request.
        misses.filter(has_own_name, pl.col("answer").is_null() | pl.col("identity").is_null()),
    ]
    return pl.concat(copies)["row"].unique()


def _by_link(hits: pl.DataFrame, misses: pl.DataFrame, has_links: bool) -> pl.DataFrame:
    """A hit's `link` is its logged origin id or, without one, the response id that it reuses."""
    hits = hits.with_columns(link=pl.coalesce("origin_id", "response_id"))
    names = ("response_id", "request_id") if has_links else ("response_id",)
    writes = pl.concat(
        misses.select("turn", "identity", writer="row", written_answer="whole_answer", link=name)
        for name in names
    ).join(hits, on="link", how="semi")
    hits = hits.join(_writers(hits, writes), on="row", how="left", maintain_order="left")

    unwritten = hits.filter(pl.col("link").is_not_null(), pl.col("writer").is_null())
    reused = (pl.len().over("link") > 1) & (pl.col("answer").n_unique().over("link") == 1)
    unwritten = unwritten.select(
        "row",
        out_of_reach=pl.col("origin_id").is_not_null() | reused,
        first_hit=pl.col("row").min().over("link"),
    )
    got_its_answer = (pl.col("whole_answer") == pl.col("written_answer")).fill_null(True)
    return hits.join(unwritten, on="row", how="left", maintain_order="left").with_columns(
        pl.col("out_of_reach").fill_null(False),
        linked_origin=pl.when("names_one_request", got_its_answer).then("writer"),
    )


def _writers(hits: pl.DataFrame, writes: pl.DataFrame) -> pl.DataFrame:
    """For each hit whose link some miss has, the `writer` of its entry and the `written_answer`."""
    hits = hits.select("row", "turn", "link")
    is_rewritten = writes["link"].is_duplicated()
    once = writes.filter(~is_rewritten).with_columns(names_one_request=True)
    # An id that several different misses carry, as mocks and some proxies write, names none.
    again = (
        writes.filter(is_rewritten)
        .with_columns(names_one_request=pl.col("identity").n_unique().over("link") == 1)
        .sort("turn")
    )
    # An entry that is written again may keep its id, so the latest write is the one that counts.
    # With clocks that differ, a hit can seem to come before any, and then the first does.
    is_first = pl.col("link").is_first_distinct()
    again = again.with_columns(turn=pl.when(is_first).then(0).otherwise("turn")).sort("turn")
    of_rewritten = hits.join(again, on="link", how="semi", maintain_order="left").join_asof(
        again, on="turn", by="link", check_sortedness=False
    )
    return pl.concat(
        found.select("row", "writer", "written_answer", "names_one_request")
        for found in (hits.join(once, on="link"), of_rewritten)
    )


def _by_answer(hits: pl.DataFrame, misses: pl.DataFrame) -> pl.DataFrame:
    hits = hits.filter(pl.col("linked_origin").is_null(), pl.col("answer").is_not_null())
    misses = misses.join(hits, on="answer", how="semi", maintain_order="left")
    producers = misses.select(
        "turn",
        "answer",
        last_producer="row",
        producer_is_nameless=pl.col("response_id").is_null(),
        producers=pl.struct("answer", "identity").is_first_distinct().cum_sum().over("answer"),
    )
    same = misses.drop_nulls("identity").select("turn", "answer", "identity", same_request="row")
    return (
        hits.join_asof(producers, on="turn", by="answer", check_sortedness=False)
        .join_asof(same, on="turn", by=["answer", "identity"], check_sortedness=False)
        .select("row", "same_request", "last_producer", "producers", "producer_is_nameless")
    )
