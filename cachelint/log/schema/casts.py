"""Polars expressions that turn a column, however it was saved, into a field's own type."""

import re

import polars as pl

from cachelint.log.schema.fields import BLANK_WORDS, FALSE_WORDS, NO_NAMES, TRUE_WORDS, Kind
from cachelint.log.schema.times import SLASH_DATE, from_number, from_text
from cachelint.log.schema.times import TIME as TIME
from cachelint.log.schema.undecodable import KEEP_BYTES_APART

DTYPES: dict[Kind, pl.DataType] = {
    "text": pl.String(),
    "name": pl.String(),
    "body": pl.String(),
    "locale": pl.String(),
    "time": TIME,
    "flag": pl.Boolean(),
    "number": pl.Float64(),
    "list": pl.List(pl.String),
}
_FLAGS = (
    dict.fromkeys(TRUE_WORDS, True) | dict.fromkeys(FALSE_WORDS, False) | dict.fromkeys(BLANK_WORDS)
)
_LIST_ITEM = r"""[^\s\[\]"',;|](?:[^\[\]"',;|]*[^\s\[\]"',;|])?"""
_WANTED = {
    "flag": "true or false",
    "time": "a time such as 2026-07-06T09:30:00Z",
    "number": "a number such as 0.95",
}


def cast(
    column: pl.Expr, dtype: pl.DataType, kind: Kind, day_first: bool | None = None
) -> tuple[pl.Expr, pl.Expr | None]:
    """The value and, where some may not be readable, the text of those.

    `day_first` is the order of the column's slash dates, if `day_comes_first` has settled it.
    """
    if dtype == pl.Null or (kind == "list" and dtype == pl.List):
        return column.cast(DTYPES[kind]), None
    if kind == "body":
        return as_text(column, dtype), None
    if kind == "flag" and dtype == pl.Boolean:
        return column, None
    if kind == "number" and dtype.is_numeric():
        return _finite(column.cast(pl.Float64)), None
    if kind == "time" and dtype.is_temporal():
        return column.cast(TIME), None
    if kind == "time" and dtype.is_numeric():
        time = from_number(column if dtype.is_integer() else column.cast(pl.Float64))
        is_given = column.cast(pl.Float64).is_not_nan()
        return time, pl.when(time.is_null(), is_given).then(column).cast(pl.String)

    text = as_text(column, dtype).str.strip_chars()
    has_value = ~text.is_in(NO_NAMES) if kind == "name" else text != ""
    text = pl.when(has_value).then(text)
    match kind:
        case "flag":
            value = text.str.to_lowercase().replace_strict(
                _FLAGS, default=None, return_dtype=pl.Boolean
            )
        case "time":
            value = from_text(text, day_first)
        case "number":
            value = _parse_numbers(text)
        case "list":
            return text.str.extract_all(_LIST_ITEM), None
        case "locale":
            return text.str.to_lowercase().str.replace_all("_", "-", literal=True), None
        case _:
            return text, None
    is_blank = text.str.to_lowercase().is_in([*BLANK_WORDS, "none"])
    return value, pl.when(value.is_null() & ~is_blank).then(text)


def complaint(name: str, text: str, kind: Kind) -> str:
    """It never quotes the cell: after a stray comma, any column may hold somebody's prompt."""
    if kind == "time" and re.match(SLASH_DATE, text):
        return f"{name} has a date in which day or month may be first; write 2026-07-06"
    return f"{name} is not {_WANTED[kind]}"


def as_text(column: pl.Expr, dtype: pl.DataType | pl.datatypes.DataTypeClass) -> pl.Expr:
    if isinstance(dtype, pl.BaseExtension):
        return as_text(column.ext.storage(), dtype.ext_storage())
    if dtype == pl.Binary:
        return column.map_batches(_decoded, return_dtype=pl.String, is_elementwise=True)
    if not dtype.is_nested():
        return column.cast(pl.String)
    # Polars encodes only a struct as JSON, so the value is wrapped in one, which is then cut off.
    wrapped = pl.struct(v=column).struct.json_encode()
    return pl.when(column.is_not_null()).then(wrapped.str.slice(len('{"v":')).str.head(-1))


def _decoded(values: pl.Series) -> pl.Series:
    """ClickHouse dumps a UUID as its 16 bytes, and may dump a text as bytes too."""
    if not values.drop_nulls().bin.size().eq(16).all():
        return pl.Series(
            [each and each.decode(errors=KEEP_BYTES_APART) for each in values], dtype=pl.String
        )
    return values.bin.encode("hex").str.replace(r"(.{8})(.{4})(.{4})(.{4})", "${1}-${2}-${3}-${4}-")


def _parse_numbers(text: pl.Expr) -> pl.Expr:
    """`0,95` has a decimal comma. `1,234` may have either kind, and is not guessed."""
    text = text.str.strip_chars("$ ")
    is_ambiguous = text.str.contains(r"^-?[1-9]\d{0,2},\d{3}$")
    pointed = pl.when(is_ambiguous).then(text).otherwise(text.str.replace(r"^(-?\d+),", "${1}."))
    return _finite(pointed.cast(pl.Float64, strict=False))


def _finite(number: pl.Expr) -> pl.Expr:
    return pl.when(number.is_finite()).then(number)
