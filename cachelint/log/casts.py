"""Polars expressions that turn a column, however it was saved, into a field's own type."""

import polars as pl
import polars.selectors as cs

from cachelint.errors import InputError
from cachelint.log.fields import BLANK_WORDS, FALSE_WORDS, TRUE_WORDS, Kind

TIME = pl.Datetime("us", "UTC")
DTYPES: dict[Kind, pl.DataType] = {
    "text": pl.String(),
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


def cast_column(name: str, dtype: pl.DataType, kind: Kind) -> pl.Expr:
    column = cs.by_name(name).as_expr()
    if dtype == pl.Null:
        return column.cast(DTYPES[kind])
    if kind == "body":
        return _json_text(column) if dtype.is_nested() else column.cast(pl.String)
    if kind == "list" and dtype == pl.List:
        return column.cast(DTYPES[kind])
    if kind == "flag" and dtype == pl.Boolean:
        return column
    if kind == "number" and dtype.is_numeric():
        return column.cast(pl.Float64)
    if kind == "time" and dtype.is_temporal():
        return column.cast(TIME)
    if kind == "time" and dtype.is_numeric():
        return _from_epoch(column.cast(pl.Float64))

    text = (_json_text(column) if dtype.is_nested() else column.cast(pl.String)).str.strip_chars()
    text = pl.when(text != "").then(text)
    match kind:
        case "flag":
            words = text.str.to_lowercase()
            flags = words.replace_strict(_FLAGS, default=None, return_dtype=pl.Boolean)
            unknown = flags.is_null() & ~words.is_in(BLANK_WORDS)
            return _checked(name, text, flags, unknown, "true or false")
        case "time":
            return _parse_times(name, text)
        case "number":
            numbers = text.cast(pl.Float64, strict=False)
            return _checked(name, text, numbers, numbers.is_null(), "a number such as 0.95")
        case "list":
            return text.str.extract_all(r"""[^\s\[\]"',;|](?:[^\[\]"',;|]*[^\s\[\]"',;|])?""")
        case "locale":
            return text.str.to_lowercase().str.replace_all("_", "-", literal=True)
        case _:
            return text


def _json_text(column: pl.Expr) -> pl.Expr:
    wrapped = pl.struct(v=column).struct.json_encode()
    return pl.when(column.is_not_null()).then(wrapped.str.slice(len('{"v":')).str.head(-1))


def _from_epoch(number: pl.Expr) -> pl.Expr:
    """Seconds, milliseconds, microseconds or nanoseconds: for any date since 1973, size tells."""
    scale = (
        pl.when(number < 1e11).then(1e6).when(number < 1e14).then(1e3).when(number < 1e17).then(1.0)
    )
    return (number * scale.otherwise(1e-3)).round().cast(pl.Int64).cast(TIME)


def _parse_times(name: str, text: pl.Expr) -> pl.Expr:
    iso = (
        text.str.replace(r"^(\d{4})/(\d\d)/(\d\d)", "${1}-${2}-${3}")
        .str.replace(r"^(\d{4}-\d\d-\d\d)$", "${1}T00:00")
        .str.replace(r"^(.{10})[ T](\d\d?:\d\d)([^:\d]|$)", "${1}T${2}:00${3}")
        .str.replace(r"^(.{10}) ", "${1}T")
        .str.replace(r"(?i)\s*(Z|UTC|GMT)$", "")
        .str.replace(r"(T[\d:.]+)$", "${1}+00:00")
        .str.replace(r" ([+-])", "${1}")
    )
    times = pl.coalesce(
        iso.str.to_datetime(
            "%Y-%m-%dT%H:%M:%S%.f%#z", time_unit="us", time_zone="UTC", strict=False
        ),
        _from_epoch(text.str.extract(r"^(\d{9,}(?:\.\d+)?)$").cast(pl.Float64)),
    )
    return _checked(name, text, times, times.is_null(), "a time such as 2026-07-06T09:30:00Z")


def _checked(name: str, text: pl.Expr, value: pl.Expr, unreadable: pl.Expr, wanted: str) -> pl.Expr:
    """`value`, unless some text could not be read: a guess could hide a hit."""

    def refuse_unreadable(batch: pl.Series) -> pl.Series:
        if len(bad := batch.struct.field("bad").drop_nulls()):
            raise InputError(
                f'Column "{name}" holds {bad[0][:40]!r}, which is not {wanted}. '
                "Correct it, or use another column with --map."
            )
        return batch.struct.field("value")

    return pl.struct(value=value, bad=pl.when(unreadable).then(text)).map_batches(
        refuse_unreadable, return_dtype=pl.dtype_of(value), is_elementwise=True
    )
