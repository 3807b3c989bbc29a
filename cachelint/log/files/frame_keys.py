"""Reduce the bodies of a log to keys. Each body column is streamed, and never held whole."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import polars as pl

from cachelint.log.bodies import read_each
from cachelint.log.files.frame_fields import LOCATOR, FrameFields
from cachelint.log.files.plain_bodies import with_last_message, with_sole_answer
from cachelint.log.origins import possible_origins
from cachelint.log.schema.columns import Columns
from cachelint.log.schema.fields import REQUEST_PARTS
from cachelint.log.unreadable import Unreadable
from cachelint.request.parse import parse_answer, parse_request

BATCH_ROWS = 5_000
_RAW, _TEXT = pl.col("raw"), pl.col("text")


class BodyKeys:
    """`raw` is a hash of a body as it was logged, and `text` a hash of its telling text."""

    def __init__(
        self, log: pl.LazyFrame, fields: FrameFields, columns: Columns, unreadable: Unreadable
    ) -> None:
        self._log, self._fields, self._unreadable = log, fields, unreadable
        self._request_parts = [
            name for name in REQUEST_PARTS if name in columns or name == "request_body"
        ]
        self._read_request = partial(_request, "hits_lack_settings" in columns)

    def rows(self, narrow: Sequence[pl.Expr]) -> pl.DataFrame:
        """`narrow`, with `locator`, `answer`, `request`, `identity` and `partial`."""
        rows = self._with_answers(narrow)
        requests = self._requests(rows["locator"].filter(possible_origins(rows)))
        request = pl.coalesce("request", _hash_or_null(pl.col("request_hash")))
        return (
            rows.hstack(
                rows.select("locator")
                .join(requests, "locator", "left", maintain_order="left")
                .drop("locator")
            )
            .with_columns(
                request=request, partial=(pl.col("partial") | pl.col("truncated")).fill_null(False)
            )
            .with_columns(
                identity=pl.when(request.is_not_null()).then(pl.struct("request", "scope").hash())
            )
            .drop("request_hash", "truncated")
        )

    def _with_answers(self, narrow: Sequence[pl.Expr]) -> pl.DataFrame:
        bodies = self._log.select(*narrow, self._fields.field("response_body"), locator=LOCATOR)
        raw = _hash_or_null(pl.col("response_body"))
        rows = (
            with_sole_answer(bodies)
            .with_columns(raw=raw, text=_hash_or_null(_TEXT))
            .drop("response_body")
            .collect(engine="streaming")
        )
        if len(
            others := rows.select("locator", "raw").filter(
                rows["text"].is_null(), _RAW.is_not_null()
            )
        ):
            parsed = self._parsed(others, ["response_body"], _answer, {"id": pl.String})
            rows = rows.update(parsed, on="raw", maintain_order="left")
        return rows.with_columns(
            answer=pl.coalesce("text", _hash_or_null(pl.col("response_hash"))),
            response_id=pl.coalesce("response_id", "id"),
        ).drop("raw", "text", "id", "response_hash")

    def _requests(self, locators: pl.Series) -> pl.DataFrame:
        """A body whose last message no other has is a request of its own, and needs no parsing."""
        parts = self._request_parts
        raw = pl.struct(parts).hash() if parts[1:] else pl.col(parts).hash()
        rows = (
            with_last_message(self._bodies(locators, parts))
            .select("locator", raw=raw, text=_hash_or_null(_TEXT))
            .collect(engine="streaming")
        )
        schema = {"request": pl.UInt64, "partial": pl.Boolean}
        parsed = self._parsed(rows.filter(_TEXT.is_null()), parts, self._read_request, schema)
        plain = rows.drop_nulls("text").unique("raw")
        has_twin = _TEXT.is_duplicated() | _TEXT.is_in(parsed["text"].implode())
        twins = self._parsed(plain.filter(has_twin), parts, self._read_request, schema)
        return rows.join(
            pl.concat([parsed, twins]).with_columns(parsed=True), "raw", "left"
        ).select("locator", "partial", request=pl.when("parsed").then("request").otherwise("raw"))

    def _bodies(self, locators: pl.Series, parts: Sequence[str]) -> pl.LazyFrame:
        wanted = self._log.filter(pl.col(LOCATOR).is_in(locators.implode()))
        return wanted.select(*map(self._fields.field, parts), locator=LOCATOR)

    def _parsed(
        self,
        rows: pl.DataFrame,
        parts: Sequence[str],
        read: Callable[..., Any],
        schema: dict[str, Any],
    ) -> pl.DataFrame:
        """`raw`, `text` and `schema`, for each distinct body of `rows`."""
        distinct = rows.select("locator", "raw").unique("raw")
        schema = {"text": pl.String} | schema
        nothing = (None,) * len(schema)
        order = REQUEST_PARTS if "request_body" in parts else parts

        def table(batch: pl.DataFrame) -> pl.DataFrame:
            results = [each or nothing for each in read_each(batch, order, read, self._unreadable)]
            found = pl.DataFrame(results, schema, orient="row")
            return found.with_columns(batch["locator"], text=_hash_or_null(_TEXT))

        bodies = self._bodies(distinct["locator"], parts)
        batches = bodies.collect_batches(chunk_size=BATCH_ROWS) if len(distinct) else ()
        tables = [table(pl.DataFrame(schema=bodies.collect_schema())), *map(table, batches)]
        return pl.concat(tables).join(distinct, "locator").drop("locator")


def _hash_or_null(values: pl.Expr) -> pl.Expr:
    return pl.when(values.is_not_null()).then(values.hash())


def _answer(body: str | None) -> tuple[str, str | None] | None:
    if not (answer := parse_answer(body)):
        return None
    is_sole = len(answer.texts) == 1 and not (answer.tool_calls or answer.error)
    return answer.text if is_sole else f"\0{answer.key}", answer.response_id


def _request(without_settings: bool, *parts: str | None) -> tuple[str, int, bool] | None:
    if not (request := parse_request(*parts)):
        return None
    key = (replace(request, settings={}) if without_settings else request).sent_key
    return request.messages[-1].sent_text, key, request.partial
