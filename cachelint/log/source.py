"""What every source of log rows offers. Counting runs in the source's own engine."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import polars as pl

from cachelint.common.progress import Progress, silent
from cachelint.errors import InputError, NoEvidenceError
from cachelint.log.coverage import Coverage as Coverage
from cachelint.log.coverage import LeftOut
from cachelint.log.schema.columns import Columns
from cachelint.log.schema.fields import SCOPE_FIELDS
from cachelint.log.unreadable import Unreadable
from cachelint.log.window import Window, show_time

MAX_SAMPLED_BODY_BYTES = 1_000_000
Bodies = tuple[str | None, ...]
"""The `REQUEST_PARTS` of one row."""


@dataclass(frozen=True)
class Selection:
    """Which rows a command is about."""

    window: Window
    models: tuple[str, ...] = ()
    extra_scope: tuple[str, ...] = ()
    """Columns that an answer may not cross, beside the standard ones."""
    shared: tuple[str, ...] = ()
    """Standard ones that it may cross, by design."""


class SampledPair(NamedTuple):
    """A differing hit and the request it is compared with, as keys for `LogSource.bodies`."""

    hit: int
    peer: int
    same_scope: bool


class Size(NamedTuple):
    rows: int
    """That `LogSource.batches` gives."""
    requests: int
    hits: int


class DrawnHit(NamedTuple):
    """A hit, as the engine linked it on the whole log."""

    request_id: str
    origin_id: str | None
    ambiguous: bool


@dataclass(frozen=True)
class Tally:
    """The counts of one group or one entry: a row of queries/tally.sql."""

    values: list[str]
    requests: int
    hits: int
    unflagged: int
    unique_requests: int
    unique_responses: int
    entries: int
    differing: int
    """Hits whose request or scope differs from all those known to have produced their answer."""
    ambiguous: int
    """Differing hits whose answer several other requests produced."""
    unchecked: int
    """Hits whose origin is unknown, or where either request was not logged."""
    first_seen: datetime | None
    last_seen: datetime | None
    first_differing: datetime | None
    tenants: int
    users: int
    tenant_names: list[str]
    first_hit_id: str
    model: str
    has_origin: bool
    origin_id: str
    response_id: str
    pairs: list[SampledPair]
    listed: bool
    """False only on a row that stands in to carry the totals."""
    all_groups: int
    all_requests: int
    all_hits: int
    all_unchecked: int


class LogSource(ABC):
    paths: Sequence[Path] = ()
    """The files that it reads, which no output may replace."""

    def __init__(self, name: str, columns: Columns, selection: Selection) -> None:
        self.name = name
        self.columns = columns
        self.selection = selection
        self.unreadable = Unreadable()
        self.left_out = LeftOut()
        self.progress: Progress = silent
        columns.require_log()
        if selection.window.since or selection.window.until:
            columns.require("timestamp", needed_for="a time window")
        for column in selection.extra_scope:
            columns.find(column)
        if unknown := set(selection.shared) - set(SCOPE_FIELDS):
            raise InputError(
                f"--shared {min(unknown)} is no scope. Pick from {', '.join(SCOPE_FIELDS)}."
            )

    @property
    def scope(self) -> tuple[str, ...]:
        logged = [name for name in SCOPE_FIELDS if name in self.columns]
        names = dict.fromkeys([*logged, *self.selection.extra_scope])
        return tuple(name for name in names if name not in self.selection.shared)

    @abstractmethod
    def tally(self, by: Sequence[str] | None, max_groups: int, sample_size: int) -> list[Tally]:
        """Counts by the named columns or, with `None`, of each suspect entry. Worst first."""

    @abstractmethod
    def bodies(self, locators: Collection[int]) -> dict[int, Bodies]:
        """The request bodies behind a tally's sample."""

    @abstractmethod
    def size(self) -> Size: ...

    @abstractmethod
    def draw_hits(self, below: int) -> list[DrawnHit]:
        """The selected hits whose request id has a CRC-32 below this. Both engines draw alike."""

    def batches(
        self, extra: Sequence[str] = (), only_ids: Collection[str] | None = None
    ) -> Iterator[pl.DataFrame]:
        """The selected rows and every miss that may be an origin, in no particular order.

        The columns are the logged fields, `selected`, and `column_name(name)` for each
        name in `extra` and in the scope.
        """
        rows = self.size().rows if only_ids is None else len(only_ids)
        with self.progress(f"Reading {rows:,} rows", rows) as advance:
            for batch in self._batches([*self.scope, *extra], only_ids):
                yield _with_latency(batch)
                advance(len(batch))

    @abstractmethod
    def _batches(
        self, extra: Sequence[str], only_ids: Collection[str] | None
    ) -> Iterator[pl.DataFrame]: ...

    @abstractmethod
    def time_range(self) -> tuple[datetime | None, datetime | None]:
        """The first and last timestamp of the whole log."""

    def column_name(self, name: str) -> str:
        """What `batches` calls a column. The prefix keeps users' names clear of ours."""
        return name if name in self.columns else f"column:{name}"

    def coverage(self, requests: int, hits: int) -> Coverage:
        window, models = self.selection.window, self.selection.models
        gateway, unreadable = self.columns.gateway, deepcopy(self.unreadable)
        return Coverage(
            self.name, window, models, requests, hits, gateway, unreadable, self.left_out
        )

    def nothing_to_check(self, requests: int) -> NoEvidenceError:
        if requests:
            self.columns.require("cache_hit")
        gateway, unreadable = self.columns.gateway, self.unreadable
        about = [gateway.name, str(self.selection.window)]
        if unreadable.rows:
            about.append(f"{unreadable.rows:,} unreadable: {unreadable.first_reason}")
        where = f"{self.name} ({'; '.join(filter(None, about))})"
        if requests:
            return NoEvidenceError(
                f"No cache hits among the {requests:,} request{'s' * (requests > 1)} in {where}, "
                f"so nothing was checked. {gateway.hits_advice}{gateway.hits_advice and ' '}"
                "Widen --since, or point --map cache_hit= at the right column."
            )
        if models := self.selection.models:
            where += f" for model {', '.join(models)}"
        first, last = self.time_range() if "timestamp" in self.columns else (None, None)
        advice = (
            f"The log runs from {show_time(first)} to {show_time(last)}: "
            "check --since, --until and --model."
            if first
            else "Check that this is the right log."
        )
        return NoEvidenceError(f"No requests, and so no hits, in {where}. {advice}")


def _with_latency(batch: pl.DataFrame) -> pl.DataFrame:
    if {"timestamp", "end_time"} <= set(batch.columns):
        taken = (pl.col("end_time") - pl.col("timestamp")).dt.total_microseconds() / 1000
        logged = ["latency_ms"] * ("latency_ms" in batch.columns)
        batch = batch.with_columns(latency_ms=pl.coalesce(*logged, taken))
    return batch.drop("end_time", strict=False)
