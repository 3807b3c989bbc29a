"""What every source of log rows offers."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Generator, Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import NamedTuple

import polars as pl

from cachelint.common.progress import Progress, silent
from cachelint.errors import InputError, NoEvidenceError
from cachelint.log.coverage import Coverage as Coverage
from cachelint.log.coverage import LeftOut
from cachelint.log.grouping import Grouping
from cachelint.log.keys.draw import Draw
from cachelint.log.keys.frames import Narrow, census_of, keys_of, rows_with_id_in
from cachelint.log.keys.plan import KeyPlan
from cachelint.log.schema.columns import Columns
from cachelint.log.schema.fields import FIELDS, SCOPE_FIELDS
from cachelint.log.unreadable import Unreadable
from cachelint.log.window import Window, show_time


@dataclass(frozen=True)
class Selection:
    """Which rows a command is about."""

    window: Window
    models: tuple[str, ...] = ()
    extra_scope: tuple[str, ...] = ()
    """Columns that an answer may not cross, beside the standard ones."""
    shared: tuple[str, ...] = ()
    """Standard ones that it may cross, by design."""
    tenants: tuple[str, ...] = ()
    users: tuple[str, ...] = ()

    @property
    def only(self) -> dict[str, tuple[str, ...]]:
        """The values that a selected request has in each field. An origin may be anyone's."""
        values = {"model": self.models, "tenant": self.tenants, "user": self.users}
        return {field: wanted for field, wanted in values.items() if wanted}


class Size(NamedTuple):
    rows: int
    """That `LogSource.batches` gives."""
    requests: int
    hits: int


class NoHits(NoEvidenceError):
    def __init__(self, message: str, coverage: Coverage) -> None:
        super().__init__(message)
        self.coverage = coverage


class LogSource(ABC):
    """A source need only give `_batches` and `time_range`.

    One with an engine of its own can have it do `size`, `census`, `keys`, `examples` and
    `rows_with_id`.
    """

    max_keyed_rows = 1_000_000
    """Past this many rows, `keys` is asked for only a draw of them."""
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
        for field in selection.only:
            columns.require(field, needed_for=f"--{field}")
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

    @property
    def scope_columns(self) -> dict[str, str]:
        """For each name in the scope, its column in `batches`."""
        return {name: self.column_name(name) for name in self.scope}

    def size(self) -> Size:
        return Size(*self.census(Grouping()).select(pl.sum("rows", "requests", "hits")).row(0))

    def census(self, grouping: Grouping) -> pl.DataFrame:
        """The `CENSUS` of each group. The rows that are not selected have a null group."""
        return census_of(partial(self._narrowed, grouping.columns), grouping)

    def keys(self, plan: KeyPlan, grouping: Grouping, draw: Draw | None) -> pl.DataFrame:
        """The `KEYS` of each row of `batches`, or of those in the draw."""
        scan = partial(self._narrowed, [*self.scope, *grouping.columns])
        return keys_of(scan, plan, grouping, list(self.scope_columns.values()), draw)

    def rows_with_id(self, any_id: str, names: Sequence[str]) -> pl.DataFrame:
        """The selected rows where one of these is the id, or has it in quotes, as `FOUND`."""
        extra = [name for name in names if name not in FIELDS]
        columns = [name if name in FIELDS else self.column_name(name) for name in names]
        return rows_with_id_in(partial(self._narrowed, extra), any_id, columns)

    def examples(self, ids: Collection[str]) -> pl.DataFrame:
        """Rows of `batches` with these ids. No more than there are ids, which may repeat."""
        found: list[pl.DataFrame] = []
        for batch in self._batches(self.scope, ids):
            found.append(batch)
            if sum(map(len, found)) >= len(ids):
                break
        return pl.concat(found).head(len(ids))

    def _narrowed(self, extra: Sequence[str], narrow: Narrow) -> Iterator[pl.DataFrame]:
        return (narrow(batch.lazy()).collect() for batch in self._batches(extra, None))

    def batches(
        self, extra: Sequence[str] = (), only_ids: Collection[str] | None = None
    ) -> Generator[pl.DataFrame, None, None]:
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
        return Coverage(
            self.name,
            self.selection.window,
            self.selection.models,
            requests,
            hits,
            self.columns.gateway,
            deepcopy(self.unreadable),
            self.left_out,
            tenants=self.selection.tenants,
            users=self.selection.users,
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
            return NoHits(
                f"No cache hits among the {requests:,} request{'s' * (requests > 1)} in {where}, "
                f"so nothing was checked. {gateway.hits_advice}{gateway.hits_advice and ' '}"
                "Widen --since, or point --map cache_hit= at the right column.",
                self.coverage(requests, 0),
            )
        for field, values in self.selection.only.items():
            where += f" for {field} {', '.join(values)}"
        flags = ", ".join(f"--{field}" for field in self.selection.only or ["model"])
        first, last = self.time_range() if "timestamp" in self.columns else (None, None)
        advice = (
            f"The log runs from {show_time(first)} to {show_time(last)}: "
            f"check --since, --until and {flags}."
            if first
            else "Check that this is the right log."
        )
        return NoHits(f"No requests, and so no hits, in {where}. {advice}", self.coverage(0, 0))


def _with_latency(batch: pl.DataFrame) -> pl.DataFrame:
    if {"timestamp", "end_time"} <= set(batch.columns):
        taken = (pl.col("end_time") - pl.col("timestamp")).dt.total_microseconds() / 1000
        logged = ["latency_ms"] * ("latency_ms" in batch.columns)
        batch = batch.with_columns(latency_ms=pl.coalesce(*logged, taken))
    return batch.drop("end_time", strict=False)
