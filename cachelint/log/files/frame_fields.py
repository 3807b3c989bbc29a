"""A log's fields as Polars expressions. The ClickHouse source does the same in SQL."""

from collections.abc import Sequence

import orjson
import polars as pl
import polars.selectors as cs

from cachelint.log.files.places import PLACE
from cachelint.log.schema.casts import DTYPES, as_text, cast
from cachelint.log.schema.columns import Columns
from cachelint.log.schema.fields import FIELDS, NO_BODIES, Kind
from cachelint.log.schema.mapping import Choice
from cachelint.log.schema.times import day_comes_first

_JSON_TEXT = r'\s*(?:null|"(?:[^"\\]|\\.)*")\s*'
_LIST_OF_TEXTS = rf"^\s*\[{_JSON_TEXT}(?:,{_JSON_TEXT})*\]\s*$"


class FrameFields:
    def __init__(self, schema: pl.Schema, columns: Columns) -> None:
        self._schema = schema
        self._columns = columns
        self._day_first: dict[Choice, bool | None] = {}

    def settle_order_of_dates(
        self, rows: pl.LazyFrame, fields: Sequence[str] = ("timestamp", "end_time")
    ) -> None:
        for field in fields:
            for choice in self._columns.of_field.get(field, ()):
                value, dtype = self._found(choice, "time")
                if not (dtype.is_temporal() or dtype.is_numeric()):
                    self._day_first[choice] = day_comes_first(rows, as_text(value, dtype))

    def field(self, field: str) -> pl.Expr:
        logged = [self.named(field)] if field in self._columns else []
        if field == "request_id":
            logged.append(pl.format("row-{}", (pl.col(PLACE) + 1).cast(pl.String).str.zfill(9)))
        return (pl.coalesce(logged) if logged else pl.lit(None, DTYPES[FIELDS[field]])).alias(field)

    def named(self, name: str) -> pl.Expr:
        return self.value(*self._columns.find(name))

    def value(self, choices: list[Choice], kind: Kind) -> pl.Expr:
        values = [self._chosen(choice, kind) for choice in choices]
        if kind == "body":
            values[:-1] = [pl.when(~each.is_in(NO_BODIES)).then(each) for each in values[:-1]]
        return values[0] if len(values) == 1 else pl.coalesce(values)

    def any_of(self, tests: list[list[Choice]]) -> pl.Expr:
        return pl.any_horizontal(
            False, *(self.value(each, "flag").fill_null(False) for each in tests)
        )

    def unreadable(self, field: str) -> pl.Expr:
        """The text that stands where a time, a flag or a number should."""
        kind = FIELDS[field]
        texts = [self._cast(each, kind)[1] for each in self._columns.of_field.get(field, ())]
        suspect = [text for text in texts if text is not None]
        if not suspect:
            return pl.lit(None, pl.String)
        # A flag's later choice is a default, which must not hide it.
        return (
            suspect[0] if kind == "flag" else pl.when(self.field(field).is_null()).then(suspect[0])
        )

    def _chosen(self, choice: Choice, kind: Kind) -> pl.Expr:
        value = self._cast(choice, kind)[0]
        return value * choice.scale if kind == "number" else value

    def _cast(self, choice: Choice, kind: Kind) -> tuple[pl.Expr, pl.Expr | None]:
        return cast(*self._found(choice, kind), kind, self._day_first.get(choice))

    def _found(self, choice: Choice, kind: Kind) -> tuple[pl.Expr, pl.DataType]:
        if not choice.column:
            return pl.lit(choice.constant), pl.String()
        value, dtype = cs.by_name(choice.column).as_expr(), self._schema[choice.column]
        if choice.keys_column:
            place = self._list(choice.keys_column).list.eval(pl.element().index_of(choice.path[0]))
            value = self._list(choice.column).list.get(place.list.first(), null_on_oob=True)
            dtype = pl.String()
        else:
            for step in choice.path:
                value, dtype = _member(value, dtype, step)
        if choice.pattern:
            value, dtype = as_text(value, dtype).str.extract(choice.pattern), pl.String()
            if kind == "flag" and not choice.values:
                return pl.when(value != "").then(True), pl.Boolean()
        if choice.values:
            word = cast(value, dtype, "text")[0].str.to_lowercase()
            return word.is_in(choice.values) != choice.negated, pl.Boolean()
        return value, dtype

    def _list(self, name: str) -> pl.Expr:
        column, texts = cs.by_name(name).as_expr(), pl.List(pl.String)
        if self._schema[name] != pl.String:
            return column.cast(texts)
        # One cell that is no list would fail them all.
        return pl.when(column.str.contains(_LIST_OF_TEXTS)).then(column).str.json_decode(texts)


def _member(value: pl.Expr, dtype: pl.DataType, step: str | int) -> tuple[pl.Expr, pl.DataType]:
    if isinstance(dtype, pl.Struct):
        inner = dtype.to_schema().get(str(step))
        if inner is None:
            return pl.lit(None, pl.String), pl.String()
        return value.struct.field(str(step)), pl.Schema({"inner": inner})["inner"]
    text = as_text(value, dtype)
    once = pl.when(text.str.starts_with('"')).then(text).str.json_path_match("$")
    member = pl.coalesce(once, text).str.json_path_match(f"$[{orjson.dumps(step).decode()}]")
    return member, pl.String()
