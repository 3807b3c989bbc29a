"""A log in PostgreSQL or SQLite.

The database picks the window and the columns. Those rows are streamed into nameless temporary
files and read from there like any file, so a production database is asked once and let go.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from os import PathLike
from typing import Any

import polars as pl
import sqlalchemy as sql

from cachelint.log.coverage import LeftOut
from cachelint.log.databases.database import Database
from cachelint.log.databases.table import LogTable
from cachelint.log.files.frame_fields import FrameFields
from cachelint.log.files.frame_source import FrameSource
from cachelint.log.files.places import PLACE, numbered
from cachelint.log.files.rows import Rows, columns_read
from cachelint.log.files.spool import spooled
from cachelint.log.schema.columns import Columns
from cachelint.log.schema.hints import SAMPLE_ROWS
from cachelint.log.source import Selection
from cachelint.log.unreadable import Unreadable


class DatabaseSource(FrameSource):
    def __init__(
        self,
        source: str,
        table: str | None,
        mapping: Mapping[str, str],
        selection: Selection,
        gateway: str | None = None,
        ca_cert: str | PathLike[str] | None = None,
        time_limit: timedelta | None = None,
    ) -> None:
        self._database = Database(source, ca_cert, time_limit)
        self._table = LogTable(self._database, table)
        name = f"{self._table.name} in {self._database.name}"
        columns = Columns(name, self._table.column_names, mapping, gateway, self._first_rows)
        super().__init__(name, columns, selection)
        self.paths = [self._database.path] if self._database.path else []
        self._wanted = columns_read(columns) | set(self._columns_behind(self.scope))
        self._copy: Rows | None = None
        self._is_counted = False

    @property
    def rows(self) -> Rows:
        if self._copy is None:
            with self.progress(f"Copying from {self._database.name}", None):
                scan = self._fetched(self._in_window())
            # A second copy has the same unreadable rows, which must not count twice.
            counts = (Unreadable(), LeftOut())
            if not self._is_counted:
                counts, self._is_counted = (self.unreadable, self.left_out), True
            self._copy = Rows(scan, self.columns, *counts)
        return self._copy

    def time_range(self) -> tuple[datetime | None, datetime | None]:
        if not (names := self._time_columns()):
            return super().time_range()
        times = self._fetched(self._table.times(names))
        fields = FrameFields(times.collect_schema(), self.columns)
        fields.settle_order_of_dates(times, ["timestamp"])
        time = fields.field("timestamp")
        first, last = times.select(first=time.min(), last=time.max()).collect().row(0)
        return first, last

    def _make_readable(self, extra: Sequence[str]) -> None:
        if more := set(self._columns_behind(extra)) - self._wanted:
            self._wanted |= more
            self._copy = None

    def _in_window(self) -> sql.Select[Any]:
        query = self._table.select(self._wanted)
        choices = self.columns.of_field.get("timestamp", [])
        if len(choices) == 1 and choices[0].is_bare_column:
            window, time = self.selection.window, choices[0].column
            query = query.where(
                self._table.may_be_between(time, window.origins_since, window.until)
            )
        if "request_id" not in self.columns:
            # Rows are then named by their place, which must be the same in every copy.
            names = [*self._time_columns(), *sorted(columns_read(self.columns))]
            query = query.order_by(*(query.selected_columns[name] for name in names))
        return query

    def _time_columns(self) -> list[str]:
        return list(dict.fromkeys(self._columns_behind({"timestamp"} & set(self.columns.of_field))))

    def _columns_behind(self, names: Collection[str]) -> Iterator[str]:
        for name in names:
            for choice in self.columns.find(name)[0]:
                yield from filter(None, (choice.column, choice.keys_column))

    def _first_rows(self) -> pl.LazyFrame:
        query = self._table.select(self._table.column_names).limit(SAMPLE_ROWS)
        return self._fetched(query).drop(PLACE)

    def _fetched(self, query: sql.Select[Any]) -> pl.LazyFrame:
        no_rows = pl.LazyFrame(schema=dict.fromkeys(query.selected_columns.keys(), pl.String))
        return pl.concat(numbered([no_rows, *spooled(self._database.records(query))]))
