"""`cachelint inspect`: how a log is read, and what it holds."""

from dataclasses import dataclass
from datetime import datetime

import polars as pl

from cachelint.log.bodies import DistinctBodies
from cachelint.log.keys.linking import text_bytes
from cachelint.log.loading import read_batches
from cachelint.log.schema.fields import ANSWER_PARTS, FIELDS, REQUEST_PARTS
from cachelint.log.source import Coverage, LogSource
from cachelint.log.unreadable import Unreadable
from cachelint.request.parse import parse_answer, parse_request

_BYTES_READ_TOGETHER = 20_000_000


@dataclass(frozen=True)
class FieldUse:
    field: str
    read_from: str | None
    filled: int
    """The rows with a value. For a body, with one that is evidence."""


@dataclass(frozen=True)
class Inspection:
    coverage: Coverage
    fields: list[FieldUse]
    first: datetime | None
    last: datetime | None
    truncated: int
    hits_without_request: int


def inspect(source: LogSource) -> Inspection:
    requests = DistinctBodies(REQUEST_PARTS, _is_partial, source.unreadable)
    answers = DistinctBodies(ANSWER_PARTS, _response_id, source.unreadable)
    filled = dict.fromkeys(FIELDS, 0)
    rows = hits = truncated = hits_without_request = 0
    times: list[datetime] = []
    first_batches, size = [], 0
    for batch in source.batches():
        if size < _BYTES_READ_TOGETHER:
            first_batches.append(batch)
            size += text_bytes(batch)
        batch = batch.filter("selected")
        if "request_body" in batch.columns:
            partial = pl.Series("request_body", requests.of(batch), pl.Boolean)
            flagged = batch.get_column("truncated", default=partial).fill_null(False)
            truncated += int((partial | flagged).sum())
            batch = batch.with_columns(partial)
        if "response_body" in batch.columns:
            ids = pl.Series("response_body", answers.of(batch), pl.String)
            logged = ["response_id"] * ("response_id" in batch.columns)
            batch = batch.with_columns(ids, response_id=pl.coalesce(*logged, ids.replace("", None)))
        for name in filled.keys() & batch.columns:
            filled[name] += batch[name].count()
        rows += len(batch)
        if "cache_hit" in batch.columns:
            hits += int(batch["cache_hit"].sum())
            if "request_body" in batch.columns:
                hits_without_request += batch.filter("cache_hit")["request_body"].null_count()
        if "timestamp" in batch.columns:
            time = pl.col("timestamp")
            times += filter(None, batch.select(first=time.min(), last=time.max()).row(0))
    if not rows:
        raise source.nothing_to_check(0)
    truncated = max(truncated, _cut_requests(source, first_batches))

    places = {
        name: " | ".join(dict.fromkeys(choice.written for choice in choices))
        for name, choices in source.columns.of_field.items()
    }
    derived = {"request_id": "(made up)", "response_id": "(in the body)"}
    derived["latency_ms"] = f"{places.get('end_time')} minus the timestamp"
    uses = [
        FieldUse(name, places.get(name, derived.get(name) if count else None), count)
        for name, count in filled.items()
        if name != "end_time"
    ]
    first, last = min(times, default=None), max(times, default=None)
    return Inspection(
        source.coverage(rows, hits), uses, first, last, truncated, hits_without_request
    )


def _cut_requests(source: LogSource, batches: list[pl.DataFrame]) -> int:
    """Some cuts and masks show only beside the log's other texts and answers."""
    if not all(name in source.columns for name in ("cache_hit", "request_body", "response_body")):
        return 0
    traffic = read_batches(batches, source.scope_columns, source.coverage, Unreadable())
    return int(traffic.rows.filter("selected")["partial"].sum()) if traffic else 0


def _is_partial(*parts: str | None) -> bool | None:
    request = parse_request(*parts)
    return request.partial if request else None


def _response_id(*parts: str | None) -> str | None:
    answer = parse_answer(*parts)
    return (answer.response_id or "") if answer else None
