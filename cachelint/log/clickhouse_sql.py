"""The input block of the queries: a table's columns as the standard fields.

Every name and value that comes from a user or a table is bound as a parameter.
"""

import re
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from cachelint.bundled import QUERIES
from cachelint.log.fields import (
    BLANK_WORDS,
    FALSE_WORDS,
    FIELDS,
    TIME_BUCKETS,
    TRUE_WORDS,
    Columns,
    Kind,
)
from cachelint.log.source import Selection

_INPUT_BLOCK = re.compile(r"-- begin input\n.*?(,?)\n-- end input", re.DOTALL)
NO_TIME = "toDateTime64(0, 6, 'UTC')"


class QueryBuilder:
    def __init__(
        self,
        table: Sequence[str],
        types: Mapping[str, str],
        columns: Columns,
        selection: Selection,
    ) -> None:
        self.parameters: dict[str, Any] = {}
        self._types = types
        self._columns = columns
        self._selection = selection
        self.table = ".".join(self.bind(part, "Identifier") for part in table)

    def bind(self, value: Any, type_name: str) -> str:
        name = f"p{len(self.parameters)}"
        self.parameters[name] = value
        return f"{{{name}:{type_name}}}"

    def from_file(self, name: str, constants: Mapping[str, Any], log: Mapping[str, str]) -> str:
        """The query in `queries/`, with its input block replaced. Constants are numbers."""
        block = "".join(f"{value} AS {key},\n" for key, value in constants.items())
        block += f"log AS ({self.select({f'log_{key}': sql for key, sql in log.items()})})"
        return _INPUT_BLOCK.sub(lambda old: block + old[1], (QUERIES / name).read_text("utf-8"))

    def select(self, expressions: Mapping[str, str]) -> str:
        """The selected rows, and every miss that may be an origin of one."""
        window = self._selection.window
        listed = ", ".join(f"{sql} AS {alias}" for alias, sql in expressions.items())
        return (
            f"SELECT {listed} FROM {self.table} "
            f"WHERE {self._between(window.origins_since, window.until)} "
            f"AND ({self.selected()} OR NOT ifNull({self.field('cache_hit')}, false))"
        )

    def selected(self) -> str:
        window, models = self._selection.window, list(self._selection.models)
        condition = self._between(window.since, window.until)
        if models:
            condition += f" AND {self.field('model')} IN {self.bind(models, 'Array(String)')}"
        return f"toBool(ifNull({condition}, false))"

    def field(self, field: str) -> str:
        if field == "request_id":
            return self._request_id()
        if field in self._columns:
            return self.named(field)
        return NO_TIME if FIELDS[field] == "time" else "''"

    def named(self, name: str) -> str:
        return self._cast(*self._columns.find(name))

    def group_value(self, name: str) -> str:
        if name in TIME_BUCKETS:
            self._columns.require("timestamp", needed_for=f"--by {name}")
            return f"formatDateTime({self.field('timestamp')}, '{TIME_BUCKETS[name]}', 'UTC')"
        column, kind = self._columns.find(name)
        return self._cast(column, "locale" if kind == "locale" else "text")

    def _request_id(self) -> str:
        if "request_id" in self._columns:
            return self.named("request_id")
        parts = ("timestamp", "request_body", "response_body", "request_hash", "response_id")
        return f"concat('row-', lower(hex(cityHash64({', '.join(map(self.field, parts))}))))"

    def _between(self, start: datetime | None, end: datetime | None) -> str:
        if not (start or end):
            return "true"
        column = self._columns.of_field["timestamp"]
        # On the bare column, the server can skip partitions.
        is_bare = "DateTime" in self._types[column]
        time = self.bind(column, "Identifier") if is_bare else self.field("timestamp")
        return " AND ".join(
            f"{time} {operator} {self.bind(bound, TIME_TYPE)}"
            for operator, bound in ((">=", start), ("<", end))
            if bound
        )

    def _cast(self, column: str, kind: Kind) -> str:
        name = self.bind(column, "Identifier")
        type_name = re.sub(r"^(LowCardinality\(|Nullable\()+", "", self._types[column])
        is_nested = type_name.startswith(("JSON", "Map", "Tuple", "Array", "Nested"))
        is_number = type_name.startswith(("Int", "UInt", "Float", "Decimal"))
        as_text = "toJSONString" if is_nested else "toString"
        body = f"toValidUTF8(CAST(ifNull({as_text}({name}), ''), 'String'))"
        text = f"trimBoth({body})"
        match kind:
            case "body":
                return body
            case "flag" if type_name.startswith("Bool"):
                return f"CAST({name}, 'Nullable(Bool)')"
            case "flag":
                word = f"lower({text})"
                known = self.bind([*TRUE_WORDS, *FALSE_WORDS, *BLANK_WORDS], "Array(String)")
                complaint = self.bind(f'column "{column}" holds more than true and false', "String")
                return (
                    f"if(throwIf({word} NOT IN {known}, {complaint}) "
                    f"OR {word} IN {self.bind(list(BLANK_WORDS), 'Array(String)')}, NULL, "
                    f"toBool({word} IN {self.bind(list(TRUE_WORDS), 'Array(String)')}))"
                )
            case "time" if is_number:
                number = f"toFloat64(ifNull({name}, 0))"
                scale = (
                    f"multiIf({number} < 1e11, 1e6, {number} < 1e14, 1e3, {number} < 1e17, 1, 1e-3)"
                )
                return f"fromUnixTimestamp64Micro(toInt64(round({number} * {scale})), 'UTC')"
            case "time" if type_name.startswith("Date"):
                return f"ifNull(toDateTime64({name}, 6, 'UTC'), {NO_TIME})"
            case "time":
                return f"ifNull(parseDateTime64BestEffort(nullIf({text}, ''), 6, 'UTC'), {NO_TIME})"
            case "number":
                return f"toFloat64(nullIf({text}, ''))"
            case "locale":
                return f"replaceAll(lower({text}), '_', '-')"
            case _:
                return text


TIME_TYPE = "DateTime64(6, 'UTC')"
