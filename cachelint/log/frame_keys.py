"""Reduce the bodies of a log to keys. Each body column is streamed, and never held whole."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from cachelint.log.bodies import DistinctBodies
from cachelint.log.columns import Columns
from cachelint.log.fields import ANSWER_PARTS, REQUEST_PARTS
from cachelint.log.frame_fields import LOCATOR, FrameFields
from cachelint.log.origins import possible_origins
from cachelint.log.unreadable import Unreadable
from cachelint.request.parse import parse_answer, parse_request

BATCH_ROWS = 5_000


def keyed_rows(
    log: pl.LazyFrame,
    narrow: Sequence[pl.Expr],
    fields: FrameFields,
    columns: Columns,
    unreadable: Unreadable,
) -> pl.DataFrame:
    """`narrow`, with `locator`, `answer`, `request`, `identity` and `partial`."""

    def parsed(
        rows: pl.LazyFrame,
        beside: Sequence[pl.Expr],
        parts: Sequence[str],
        read: Callable[..., Any],
        schema: dict[str, Any],
    ) -> pl.DataFrame:
        logged = [name for name in parts if name in columns or name == parts[0]]
        rows = rows.select(*beside, *map(fields.field, logged), locator=LOCATOR)
        distinct = DistinctBodies(parts, read, unreadable)
        nothing = (None,) * len(schema)
        return pl.concat(
            batch.drop(logged).hstack(
                pl.DataFrame([each or nothing for each in distinct.of(batch)], schema, orient="row")
            )
            for batches in ([rows.head(0).collect()], rows.collect_batches(chunk_size=BATCH_ROWS))
            for batch in batches
        )

    rows = parsed(log, narrow, ANSWER_PARTS[:1], _answer, {"answer": pl.UInt64, "id": pl.String})
    rows = rows.with_columns(
        answer=pl.coalesce("answer", _hash_or_null("response_hash")),
        response_id=pl.coalesce("response_id", "id"),
    )
    needed = pl.col(LOCATOR).is_in(rows["locator"].filter(possible_origins(rows)).implode())
    requests = parsed(
        log.filter(needed),
        [],
        REQUEST_PARTS,
        _request_without_settings if "hits_lack_settings" in columns else _request,
        {"request": pl.UInt64, "partial": pl.Boolean},
    )
    request = pl.coalesce("request", _hash_or_null("request_hash"))
    return (
        rows.join(requests, on="locator", how="left")
        .with_columns(
            request=request, partial=(pl.col("partial") | pl.col("truncated")).fill_null(False)
        )
        .with_columns(
            identity=pl.when(request.is_not_null()).then(pl.struct("request", "scope").hash())
        )
    )


def _hash_or_null(name: str) -> pl.Expr:
    return pl.when(pl.col(name).is_not_null()).then(pl.col(name).hash())


def _answer(body: str | None) -> tuple[int, str | None] | None:
    answer = parse_answer(body)
    return answer and (answer.key, answer.response_id)


def _request(*parts: str | None) -> tuple[int, bool] | None:
    request = parse_request(*parts)
    return (request.sent_key, request.partial) if request else None


def _request_without_settings(*parts: str | None) -> tuple[int, bool] | None:
    request = parse_request(*parts)
    return (replace(request, settings={}).sent_key, request.partial) if request else None
