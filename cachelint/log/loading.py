"""Read a source into a `Traffic`, parsing each distinct body once."""

from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from dataclasses import replace
from functools import cache
from typing import Any, Generic, TypeVar

import polars as pl
from xxhash import xxh3_64_intdigest

from cachelint.errors import NoEvidenceError
from cachelint.log.answer_losses import with_losses_that_answers_show
from cachelint.log.bodies import DistinctBodies
from cachelint.log.origins import hits_logged_as_misses, link_origins
from cachelint.log.schema.casts import DTYPES
from cachelint.log.schema.fields import ANSWER_PARTS, FIELDS, REQUEST_PARTS
from cachelint.log.source import Coverage, LogSource
from cachelint.log.traffic import Traffic
from cachelint.log.uncached import (
    possible_flags,
    refuse_flag_of_repeats,
    refuse_reused_answers,
    refuse_signs_in_columns,
)
from cachelint.log.unlogged_parts import completed, without_optional_parts
from cachelint.log.unreadable import Unreadable
from cachelint.request.canonical import Answer, Request, key_of
from cachelint.request.parse import parse_answer, parse_request
from cachelint.request.silent_losses import mark_silent_losses

Parsed = TypeVar("Parsed")
_BODIES = (*REQUEST_PARTS, *ANSWER_PARTS)
_HITS_LACK = ("hits_lack_settings", "hits_lack_system_prompt")


def load_traffic(
    source: LogSource,
    extra: Sequence[str] = (),
    keep_bodies: bool = False,
    only_ids: Collection[str] | None = None,
    may_be_uncached: bool = False,
) -> Traffic:
    """Read the selected rows, with the columns named in `extra` beside the standard ones.

    With `may_be_uncached`, a log with no hit column and no sign of a cache is all misses.
    """
    columns = source.columns
    uncached = may_be_uncached and "cache_hit" not in columns
    flags: list[str] = []
    if uncached:
        refuse_signs_in_columns(columns)
        flags = possible_flags(columns)
    else:
        columns.require("cache_hit")
    for field in ("request_body", "response_body"):
        columns.require(field, needed_for="all but diversity and collapse")
    batches = source.batches([*extra, *flags], only_ids)
    if uncached:
        batches = (batch.with_columns(cache_hit=False) for batch in batches)
    traffic = read_batches(
        batches, source.scope_columns, source.coverage, source.unreadable, keep_bodies
    )
    if traffic is None:
        raise source.nothing_to_check(0)
    if uncached:
        refuse_reused_answers(columns, traffic.rows)
        for name in flags:
            refuse_flag_of_repeats(columns, traffic.rows, name, source.column_name(name))
        traffic.coverage = replace(traffic.coverage, uncached=True)
    if not traffic.requests:
        raise NoEvidenceError(
            f"Every request body in {source.name} is blank, redacted or unreadable, so nothing "
            f"was checked. {source.unreadable.first_reason or source.columns.gateway.bodies_advice}"
        )
    return traffic


def read_batches(
    batches: Iterable[pl.DataFrame],
    scope: dict[str, str],
    coverage: Callable[[int, int], Coverage],
    unreadable: Unreadable,
    keep_bodies: bool = False,
) -> Traffic | None:
    requests = _Numbered[Request](lambda each: 2 * each.sent_key + each.partial)
    answers = _Numbered[Answer](lambda each: each)
    settings: dict[int, dict[str, Any]] = {}

    def read_request(*values: Any) -> int | None:
        if request := parse_request(*values[:4]):
            request.partial |= values[4:] == (True,)
            request.settings = settings.setdefault(key_of(request.settings), request.settings)
        return requests.number(request)

    request_numbers = DistinctBodies([*REQUEST_PARTS, "truncated"], read_request, unreadable)
    answer_numbers = DistinctBodies(
        ANSWER_PARTS, lambda *parts: answers.number(parse_answer(*parts)), unreadable
    )
    frames = [
        batch.drop(ANSWER_PARTS if keep_bodies else _BODIES, strict=False).with_columns(
            request=pl.Series(request_numbers.of(batch), dtype=pl.UInt32),
            answer_number=pl.Series(answer_numbers.of(batch), dtype=pl.UInt32),
        )
        for batch in batches
    ]
    del request_numbers, answer_numbers
    mark_silent_losses(requests.values)
    if not any(frame["selected"].any() for frame in frames):
        return None
    rows = pl.concat(frames)
    logged = frozenset(name for name in rows.columns if rows[name].null_count() < len(rows))
    absent = [field for field in FIELDS if field not in rows.columns and field not in _BODIES]
    ids = pl.Series([each.response_id for each in answers.values], dtype=pl.String)
    is_cut = pl.Series([each.partial for each in answers.values], dtype=pl.Boolean)
    in_time_order = ["timestamp", "request_id"] if "timestamp" in logged else ["timestamp"]
    rows = (
        rows.with_columns(pl.lit(None, DTYPES[FIELDS[field]]).alias(field) for field in absent)
        .with_columns(
            unflagged=pl.col("cache_hit").is_null(),
            cache_hit=pl.col("cache_hit").fill_null(False),
            answer=_keys(answers.values).gather(rows["answer_number"]),
            answer_is_cut=is_cut.gather(rows["answer_number"]).fill_null(False),
            response_id=pl.coalesce("response_id", ids.gather(rows["answer_number"])),
        )
        .sort(in_time_order, maintain_order=True)
        .with_row_index("row")
    )
    lack_settings, lack_system_prompt = (rows[name].any() for name in _HITS_LACK)
    if lack_settings or lack_system_prompt:
        bare = [without_optional_parts(each, lack_system_prompt) for each in requests.values]
        linked = _linked(rows, bare, scope, logged)
        rows = _with_unlogged_parts(linked, requests).select(rows.columns)
    rows = _linked(rows, requests.values, scope, logged)
    # A hit's second record holds a cached answer, which must not pass for a fresh one.
    is_fresh = ~pl.col("row").is_in(hits_logged_as_misses(rows).implode())
    digests = pl.Series(list(map(_text_digest, requests.values)), dtype=pl.UInt64)
    rows = rows.with_columns(
        pl.when(is_fresh).then(pl.col("answer_number", "answer")),
        text_digest=digests.gather(rows["request"]),
    )
    rows = with_losses_that_answers_show(rows, requests.values, answers.values)
    selected = rows.filter("selected")
    unreadable.saw_cut(int((selected["partial"] | selected["answer_is_cut"]).sum()))
    return Traffic(
        rows,
        requests.values,
        answers.values,
        logged,
        scope,
        coverage(len(selected), int(selected["cache_hit"].sum())),
    )


def _linked(
    rows: pl.DataFrame, requests: list[Request], scope: dict[str, str], logged: frozenset[str]
) -> pl.DataFrame:
    partial = pl.Series([each.partial for each in requests], dtype=pl.Boolean)
    rows = rows.with_columns(
        request_key=_keys(requests).gather(rows["request"]),
        partial=partial.gather(rows["request"]).fill_null(False),
    )
    identity = pl.struct("request_key", *scope.values()).hash()
    rows = rows.with_columns(identity=pl.when(pl.col("request").is_not_null()).then(identity))
    return link_origins(rows, "origin_id" in logged)


def _with_unlogged_parts(rows: pl.DataFrame, requests: "_Numbered[Request]") -> pl.DataFrame:
    @cache
    def number(hit: int | None, origin: int | None, *lacks: bool) -> int | None:
        if hit is None or origin is None:
            return hit
        return requests.number(completed(requests.values[hit], requests.values[origin], *lacks))

    origins = rows["request"].gather(rows["origin"])
    numbers = map(number, rows["request"], origins, *(rows[name] for name in _HITS_LACK))
    return rows.with_columns(request=pl.Series(numbers, dtype=pl.UInt32))


def _text_digest(request: Request) -> int:
    """Labels files store it, so unlike `Request.key` it must not change between releases."""
    return xxh3_64_intdigest(" ".join(each.sent_text for each in request.messages).encode())


def _keys(values: Sequence[Request] | Sequence[Answer]) -> pl.Series:
    return pl.Series([each.key for each in values], dtype=pl.UInt64)


class _Numbered(Generic[Parsed]):
    """Keeps each distinct value once."""

    def __init__(self, key: Callable[[Parsed], Hashable]) -> None:
        self.values: list[Parsed] = []
        self._key = key
        self._numbers: dict[Hashable, int] = {}

    def number(self, value: Parsed | None) -> int | None:
        if value is None:
            return None
        number = self._numbers.setdefault(self._key(value), len(self.values))
        if number == len(self.values):
            self.values.append(value)
        return number
