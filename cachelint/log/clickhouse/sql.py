"""The input block of the queries: the rows of a table that a command is about."""

import re
from collections import UserString
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from cachelint.common.bundled import QUERIES
from cachelint.log.clickhouse.fields import SqlFields
from cachelint.log.grouping import AFTER, BEFORE, SEPARATOR, Grouping
from cachelint.log.schema.columns import Columns
from cachelint.log.schema.fields import FIELDS, TIME_BUCKETS
from cachelint.log.source import Selection

_INPUT_BLOCK = re.compile(r"-- begin input\n.*?(,?)\n-- end input", re.DOTALL)
_NO_TIME = "toDateTime64(0, 6, 'UTC')"
_TIME_TYPE = "DateTime64(6, 'UTC')"


@dataclass(frozen=True)
class ServerTable:
    database: str
    name: str
    types: Mapping[str, str]
    final: bool
    """Its engine keeps the old versions of a row until parts merge."""
    is_distributed: bool
    expressions: Mapping[str, str]
    """Of the columns that are worked out from others."""
    day_first: bool | None = None
    """The order of its slash dates, where they settle it."""


class QueryBuilder:
    def __init__(self, table: ServerTable, columns: Columns, selection: Selection) -> None:
        self.parameters: dict[str, Any] = {}
        self._placeholders: dict[str, str] = {}
        self._table = table
        self._columns = columns
        self._selection = selection
        self.fields = SqlFields(table.types, self.bind, table.day_first)
        self.table = ".".join(
            self.bind(part, "Identifier") for part in (table.database, table.name)
        )
        self.table += " FINAL" * table.final

    def bind(self, value: Any, type_name: str) -> str:
        name = self._placeholders.setdefault(f"{type_name} {value!r}", f"p{len(self.parameters)}")
        # The client escapes a `str`, but the server takes an identifier as it comes.
        self.parameters[name] = UserString(value) if type_name == "Identifier" else value
        return f"{{{name}:{type_name}}}"

    def from_file(self, name: str, constants: Mapping[str, Any], log: Mapping[str, str]) -> str:
        """The query in `queries/`, with its input block replaced."""
        block = "".join(f"{value} AS {key},\n" for key, value in constants.items())
        block += f"log AS ({self.select({f'log_{key}': sql for key, sql in log.items()})})"
        return _INPUT_BLOCK.sub(lambda old: block + old[1], (QUERIES / name).read_text("utf-8"))

    def select(self, expressions: Mapping[str, str]) -> str:
        """The selected rows, and every miss that may be an origin of one."""
        columns, in_reach = self._columns, self.in_reach()
        listed = ", ".join(f"{sql} AS {alias}" for alias, sql in expressions.items())
        conditions = [in_reach, f"({self.selected()} OR NOT {self.is_hit()})"]
        conditions += [f"NOT {test}" for test in (self.left_out() | self.unreadable()).values()]
        sql = f"SELECT {listed} FROM {self.table} WHERE {' AND '.join(conditions)}"
        if not columns.row_key or (self._table.final and not self._table.is_distributed):
            return sql
        # FINAL cannot see through a view, nor across shards.
        key = ", ".join(self.bind(name, "Identifier") for name in columns.row_key)
        if columns.row_version:
            version = f"ifNull(toString({self.bind(columns.row_version, 'Identifier')}), '')"
            newest = f"ifNull(toString(max({self.bind(columns.row_version, 'Identifier')})), '')"
            sql += (
                f" AND sipHash128(toString(({key}, {version}))) GLOBAL IN (SELECT "
                f"sipHash128(toString(({key}, {newest}))) "
                f"FROM {self.table} WHERE {in_reach} GROUP BY {key})"
            )
        return f"{sql} LIMIT 1 BY {key}"

    def in_reach(self) -> str:
        return self._between(self._selection.window.origins_since, self._selection.window.until)

    def selected(self) -> str:
        window = self._selection.window
        condition = self._between(window.since, window.until)
        for field, values in self._selection.only.items():
            condition += f" AND {self.field(field)} IN {self.bind(list(values), 'Array(String)')}"
        return f"toBool(ifNull({condition}, false))"

    def is_hit(self) -> str:
        return f"ifNull({self.field('cache_hit')}, false)"

    def left_out(self) -> dict[str, str]:
        """The tests for rows that are no requests, by the reason that is given for them."""
        tests = {}
        if skip := self._columns.skip:
            tests["deleted rows and calls that are no completions"] = self.fields.any_of(skip)
        if failed := self._columns.failed:
            tests["failed calls"] = f"({self.fields.any_of(failed)} AND NOT {self.is_hit()})"
        return tests

    def unreadable(self) -> dict[str, str]:
        """The tests for rows that cannot be placed, by the field that is at fault."""
        tests = {
            field: self.fields.unreadable(self._columns.of_field.get(field, []), FIELDS[field])
            for field in ("timestamp", "cache_hit")
        }
        return {field: test for field, test in tests.items() if test}

    def has(self, field: str) -> bool:
        return field in self._columns

    def stored(self, column: str, field: str) -> str | None:
        """A column that is worked out from this field's, if the table has it."""
        if column not in self._table.types:
            return None
        # Behind a view, the expression is out of sight.
        expression = self._table.expressions.get(column)
        if expression and not any(name in expression for name in self._columns.feeding(field)):
            return None
        return self.bind(column, "Identifier")

    def field(self, field: str) -> str:
        if field == "request_id":
            return self._request_id()
        if field in self._columns:
            return self.named(field)
        return {"time": _NO_TIME, "flag": "false"}.get(FIELDS[field], "''")

    def named(self, name: str) -> str:
        choices, kind = self._columns.find(name)
        value = self.fields.value(choices, kind)
        return f"ifNull({value}, {_NO_TIME})" if kind == "time" else value

    def group(self, grouping: Grouping) -> str:
        values = list(map(self.group_value, grouping.by))
        if grouping.split_at:
            is_after = f"{self.field('timestamp')} >= {self.bind(grouping.split_at, _TIME_TYPE)}"
            values.append(f"if({is_after}, '{AFTER}', '{BEFORE}')")
        if len(values) < 2:
            return "".join(values) or "''"
        return f"concatWithSeparator(char({ord(SEPARATOR)}), {', '.join(values)})"

    def group_value(self, name: str) -> str:
        if name in TIME_BUCKETS:
            # The server's %M is the name of the month.
            layout = TIME_BUCKETS[name].replace("%H:%M", "%R")
            return f"formatDateTime({self.field('timestamp')}, '{layout}', 'UTC')"
        choices, kind = self._columns.find(name)
        return self.fields.value(choices, kind if kind in ("locale", "name") else "text")

    def _request_id(self) -> str:
        def made_from(*fields: str) -> str:
            return f"concat('row-', lower(hex(cityHash64({', '.join(map(self.field, fields))}))))"

        if "request_id" not in self._columns:
            return made_from(
                "timestamp", "request_body", "response_body", "request_hash", "response_id"
            )
        # With the bodies in it, a few blank ids would have every query read them.
        logged = self.named("request_id")
        return f"if({logged} = '', {made_from('timestamp', 'model')}, {logged})"

    def _between(self, start: datetime | None, end: datetime | None) -> str:
        if not (start or end):
            return "true"
        first = self._columns.of_field["timestamp"][0]
        # On the bare column, the server can skip partitions.
        is_bare = first.is_bare_column and "DateTime" in self._table.types[first.column]
        time = self.bind(first.column, "Identifier") if is_bare else self.field("timestamp")
        return " AND ".join(
            f"{time} {operator} {self.bind(bound, _TIME_TYPE)}"
            for operator, bound in ((">=", start), ("<", end))
            if bound
        )
