"""A log in memory: one narrow typed frame, and each distinct request and answer once."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Generic, TypeVar

import polars as pl

from cachelint.errors import InputError
from cachelint.log.casts import DTYPES
from cachelint.log.fields import FIELDS
from cachelint.log.origins import link_origins
from cachelint.log.source import Coverage, LogSource
from cachelint.pipeline.template_learning import learn_templates
from cachelint.pipeline.templates import Extraction, Templates
from cachelint.request.canonical import Answer, Request
from cachelint.request.parse import parse_answer, parse_request

Parsed = TypeVar("Parsed")
_BODIES = ("request_body", "response_body")


@dataclass
class Traffic:
    rows: pl.DataFrame
    """In time order, numbered by `row`. It has every field but the bodies, and:

    - `selected`: false for a miss that is here only as a possible origin.
    - `request`, `reply`: places in `requests` and `answers`; null where nothing was logged.
    - `request_key`, `answer`, `identity`: hashes of the request, the answer, and request with scope.
    - the columns of `link_origins`.
    """
    requests: list[Request]
    answers: list[Answer]
    logged: frozenset[str]
    """The fields that hold a value anywhere."""
    scope: dict[str, str]
    """What an answer may not cross: each name, and its column in `rows`."""
    coverage: Coverage

    @cached_property
    def templates(self) -> Templates:
        return learn_templates(self.requests)

    @cached_property
    def extractions(self) -> list[Extraction]:
        return list(map(self.templates.extract, self.requests))

    @cached_property
    def workloads(self) -> pl.Series:
        """The workload of each row."""
        names = pl.Series("workload", [each.workload for each in self.extractions], pl.String)
        return names.gather(self.rows["request"])

    @cached_property
    def workload_names(self) -> dict[str, str]:
        """A workload as people can place it: its id after the model that it mostly calls."""
        models = pl.DataFrame([self.workloads, self.rows["model"].fill_null("(none)")]).drop_nulls()
        commonest = models.group_by("workload").agg(pl.col("model").mode().min())
        return {workload: f"{model}/{workload}" for workload, model in commonest.iter_rows()}


def load_traffic(source: LogSource, extra: Sequence[str] = ()) -> Traffic:
    """Read the selected rows, with the columns named in `extra` beside the standard ones."""
    for field in _BODIES:
        if field not in source.columns:
            raise InputError(
                f'{source.name} has no "{field}" column, so only diversity and collapse can run. '
                f"Log the bodies, or try --map {field}=COLUMN."
            )
    scope = {name: source.column_name(name) for name in source.scope}
    traffic = read_batches(source.batches(extra), scope, source.coverage)
    if traffic is None:
        raise source.nothing_to_check(0)
    return traffic


def read_batches(
    batches: Iterable[pl.DataFrame], scope: dict[str, str], coverage: Callable[[int, int], Coverage]
) -> Traffic | None:
    requests = _Distinct(parse_request, lambda each: each.sent_key)
    answers = _Distinct(parse_answer, lambda each: each)
    frames = [
        batch.drop(_BODIES).with_columns(
            request=requests.number(batch["request_body"]),
            reply=answers.number(batch["response_body"]),
        )
        for batch in batches
    ]
    if not any(frame["selected"].any() for frame in frames):
        return None
    rows = pl.concat(frames)
    logged = frozenset(name for name in rows.columns if rows[name].null_count() < len(rows))
    absent = [field for field in FIELDS if field not in rows.columns and field not in _BODIES]
    ids = pl.Series([each.response_id for each in answers.values], dtype=pl.String)
    rows = (
        rows.with_columns(pl.lit(None, DTYPES[FIELDS[field]]).alias(field) for field in absent)
        .with_columns(
            unflagged=pl.col("cache_hit").is_null(),
            cache_hit=pl.col("cache_hit").fill_null(False),
            request_key=_keys(requests.values).gather(rows["request"]),
            answer=_keys(answers.values).gather(rows["reply"]),
            response_id=pl.coalesce("response_id", ids.gather(rows["reply"])),
        )
        .with_columns(
            identity=pl.when(pl.col("request").is_not_null()).then(
                pl.struct("request_key", *scope.values()).hash()
            )
        )
        .sort(
            "timestamp", "request_id" if "timestamp" in logged else pl.lit(0), maintain_order=True
        )
        .with_row_index("row")
    )
    selected = rows.filter("selected")
    return Traffic(
        link_origins(rows, "origin_id" in logged),
        requests.values,
        answers.values,
        logged,
        scope,
        coverage(len(selected), int(selected["cache_hit"].sum())),
    )


def _keys(values: Sequence[Request] | Sequence[Answer]) -> pl.Series:
    return pl.Series([each.key for each in values], dtype=pl.UInt64)


class _Distinct(Generic[Parsed]):
    """Parses each distinct body once, and keeps each distinct result once."""

    def __init__(
        self, parse: Callable[[str | None], Parsed | None], key: Callable[[Parsed], Hashable]
    ) -> None:
        self.values: list[Parsed] = []
        self._parse = parse
        self._key = key
        self._number_of_body: dict[int, int | None] = {}
        self._number_of_key: dict[Hashable, int] = {}

    def number(self, bodies: pl.Series) -> pl.Series:
        numbers = []
        for body_hash, body in zip(bodies.hash().to_list(), bodies.to_list(), strict=True):
            if body_hash not in self._number_of_body:
                self._number_of_body[body_hash] = self._add(self._parse(body))
            numbers.append(self._number_of_body[body_hash])
        return pl.Series(numbers, dtype=pl.UInt32)

    def _add(self, value: Parsed | None) -> int | None:
        if value is None:
            return None
        number = self._number_of_key.setdefault(self._key(value), len(self.values))
        if number == len(self.values):
            self.values.append(value)
        return number
