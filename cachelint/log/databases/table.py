"""The table that holds a database's log, and the queries that read it."""

import warnings
from collections.abc import Collection
from datetime import datetime, timedelta
from typing import Any

import sqlalchemy as sql
from sqlalchemy.exc import SAWarning

from cachelint.errors import InputError
from cachelint.log.databases.database import Database
from cachelint.log.schema.fields import DEFAULT_TABLE
from cachelint.log.schema.gateway import gateways

_SQLITE_ROUNDING = timedelta(seconds=1)


class LogTable:
    def __init__(self, database: Database, wanted: str | None) -> None:
        """Without a `wanted` name, it is the one that a gateway writes to."""
        self._is_sqlite = database.path is not None
        with database.connected() as connection:
            catalogue = sql.inspect(connection)
            schema = database.schema
            if wanted and "." in wanted and not self._is_sqlite:
                schema, _, wanted = wanted.partition(".")
            present = [*catalogue.get_table_names(schema), *catalogue.get_view_names(schema)]
            self.name = _chosen(database.name, present, wanted)
            queries = {each.table: each.query for each in gateways().values()}
            self._rows: sql.FromClause
            if query := queries.get(self.name):
                self._rows = sql.text(query).columns().subquery("log")
                no_rows = sql.select(sql.text("*")).select_from(self._rows).limit(0)
                self._types: dict[str, object] = dict.fromkeys(connection.execute(no_rows).keys())
            else:
                self._rows = sql.table(self.name, schema=schema)
                # A type that SQLAlchemy does not know, such as a vector, is read as text too.
                with warnings.catch_warnings(action="ignore", category=SAWarning):
                    columns = catalogue.get_columns(self.name, schema)
                self._types = {column["name"]: column["type"] for column in columns}

    @property
    def column_names(self) -> list[str]:
        return list(self._types)

    def select(self, names: Collection[str]) -> sql.Select[Any]:
        values = [self._readable(name).label(name) for name in self._types if name in names]
        return sql.select(*values).select_from(self._rows)

    def times(self, names: Collection[str]) -> sql.Select[Any]:
        """Enough rows of these columns to show when the log starts and ends."""
        name, *others = names
        if others or not self._has_typed_times(name):
            return self.select(names)
        time: sql.ColumnElement[datetime] = sql.column(name)
        ends = sql.func.min(time).label(name), sql.func.max(time).label(name)
        both = sql.union_all(*(sql.select(end).select_from(self._rows) for end in ends))
        return sql.select(both.subquery())

    def may_be_between(
        self, name: str, start: datetime | None, end: datetime | None
    ) -> sql.ColumnElement[bool]:
        """True also for a time that the database cannot read, which is then left to Polars."""
        time: sql.ColumnElement[Any] = sql.column(name)
        if self._has_typed_times(name):
            return _between(time, start, end)
        if not self._is_sqlite:
            return sql.true()
        day = sql.func.julianday
        first_day = day((start - _SQLITE_ROUNDING).isoformat()) if start else None
        last_day = day((end + _SQLITE_ROUNDING).isoformat()) if end else None
        return sql.or_(day(time).is_(None), _between(day(time), first_day, last_day))

    def _has_typed_times(self, name: str) -> bool:
        """SQLite's types promise nothing about the values."""
        return not self._is_sqlite and isinstance(self._types[name], sql.DateTime)

    def _readable(self, name: str) -> sql.ColumnElement[Any]:
        """The server writes JSON out as it is stored, so no number is rounded on the way."""
        column: sql.ColumnElement[Any] = sql.column(name)
        if self._is_sqlite or isinstance(self._types[name], sql.LargeBinary):
            return column
        is_array = isinstance(self._types[name], sql.ARRAY)
        return sql.cast(sql.func.to_json(column) if is_array else column, sql.Text)


def _between(time: sql.ColumnElement[Any], start: object, end: object) -> sql.ColumnElement[bool]:
    after = sql.true() if start is None else time >= start
    return after if end is None else sql.and_(after, time < end)


def _chosen(database: str, present: list[str], wanted: str | None) -> str:
    known = {DEFAULT_TABLE, *(each.table for each in gateways().values())}
    if wanted:
        found = [name for name in present if name == wanted]
    else:
        found = [name for name in present if name in known] or present
    if len(found) == 1:
        return found[0]
    if not present:
        raise InputError(f"{database} has no tables. Check the database, or --table SCHEMA.NAME.")
    problem = f'has no table "{wanted}"' if wanted else "has several tables"
    names = sorted(found or present, key=lambda name: (name not in known, name))
    listed = ", ".join(names[:10]) + ", ..." * (len(names) > 10)
    raise InputError(f"{database} {problem}. Name the log with --table: {listed}.")
