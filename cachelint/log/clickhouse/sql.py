"""The input block of the queries: the rows of a table that a command is about."""

import re
from collections import UserString
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from cachelint.common.bundled import QUERIES
from cachelint.log.clickhouse.fields import SqlFields
from cachelint.log.schema.columns import Columns
from cachelint.log.schema.fields import FIELDS, TIME_BUCKETS
from cachelint.log.source import Selection

_INPUT_BLOCK = re.compile(r"-- begin input\n.*?(,?)\n-- end input", re.DOTALL)
_NO_TIME = "toDateTime64(0, 6, 'UTC')"
_TIME_TYPE = "DateTime64(6, 'UTC')"


@dataclass(frozen=True)
class Table:
    database: str
    name: str
    types: Mapping[str, str]
    final: bool
    """Its engine keeps the old versions of a row until parts merge."""


class QueryBuilder:
    def __init__(self, table: Table, columns: Columns, selection: Selection) -> None:
        self.parameters: dict[str, Any] = {}
        self._placeholders: dict[str, str] = {}
        self._types = table.types
        self._columns = columns
        self._selection = selection
        self._fields = SqlFields(table.types, self.bind)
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
        """The query in `queries/`, with its input block replaced. Constants are numbers."""
        block = "".join(f"{value} AS {key},\n" for key, value in constants.items())
        block += f"log AS ({self.select({f'log_{key}': sql for key, sql in log.items()})})"
        return _INPUT_BLOCK.sub(lambda old: block + old[1], (QUERIES / name).read_text("utf-8"))

    def select(self, expressions: Mapping[str, str]) -> str:
        """The selected rows, and every miss that may be an origin of one."""
        window, columns = self._selection.window, self._columns
        listed = ", ".join(f"{sql} AS {alias}" for alias, sql in expressions.items())
        in_reach = self._between(window.origins_since, window.until)
        miss = f"NOT ifNull({self.field('cache_hit')}, false)"
        sql = (
            f"SELECT {listed} FROM {self.table} WHERE {in_reach} AND ({self.selected()} OR {miss}) "
            f"AND NOT {self._fields.any_of(columns.skip)} "
            f"AND NOT ({miss} AND {self._fields.any_of(columns.failed)})"
        )
        if not columns.row_key:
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

    def selected(self) -> str:
        window, models = self._selection.window, list(self._selection.models)
        condition = self._between(window.since, window.until)
        if models:
            condition += f" AND {self.field('model')} IN {self.bind(models, 'Array(String)')}"
        return f"toBool(ifNull({condition}, false))"

    def field(self, field: str) -> str:
        if field in self._columns:
            return self.named(field)
        if field == "request_id":
            parts = ("timestamp", "request_body", "response_body", "request_hash", "response_id")
            return f"concat('row-', lower(hex(cityHash64({', '.join(map(self.field, parts))}))))"
        return {"time": _NO_TIME, "flag": "false"}.get(FIELDS[field], "''")

    def named(self, name: str) -> str:
        choices, kind = self._columns.find(name)
        value = self._fields.value(choices, kind)
        return f"ifNull({value}, {_NO_TIME})" if kind == "time" else value

    def group_value(self, name: str) -> str:
        if name in TIME_BUCKETS:
            self._columns.require("timestamp", needed_for=f"--by {name}")
            return f"formatDateTime({self.field('timestamp')}, '{TIME_BUCKETS[name]}', 'UTC')"
        choices, kind = self._columns.find(name)
        return self._fields.value(choices, kind if kind in ("locale", "name") else "text")

    def _between(self, start: datetime | None, end: datetime | None) -> str:
        if not (start or end):
            return "true"
        first = self._columns.of_field["timestamp"][0]
        # On the bare column, the server can skip partitions.
        is_bare = first.is_bare_column and "DateTime" in self._types[first.column]
        time = self.bind(first.column, "Identifier") if is_bare else self.field("timestamp")
        return " AND ".join(
            f"{time} {operator} {self.bind(bound, _TIME_TYPE)}"
            for operator, bound in ((">=", start), ("<", end))
            if bound
        )
