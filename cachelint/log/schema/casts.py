"""Polars expressions that turn a column, however it was saved, into a field's own type."""

import re

import polars as pl

from cachelint.errors import InputError
from cachelint.log.schema.fields import BLANK_WORDS, FALSE_WORDS, NO_NAMES, TRUE_WORDS, UUID_7, Kind

TIME = pl.Datetime("us", "UTC")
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


def cast(column: pl.Expr, dtype: pl.DataType, kind: Kind) -> tuple[pl.Expr, pl.Expr | None]:
    """The value and, where some may not be readable, the text of those."""
    if dtype == pl.Null or (kind == "list" and dtype == pl.List):
        return column.cast(DTYPES[kind]), None
    if kind == "body":
        return as_text(column, dtype), None
    if kind == "flag" and dtype == pl.Boolean:
        return column, None
    if kind == "number" and dtype.is_numeric():
        return column.cast(pl.Float64).fill_nan(None), None
    if kind == "time" and dtype.is_temporal():
        return column.cast(TIME), None
    if kind == "time" and dtype.is_numeric():
        return _from_epoch(column.cast(pl.Float64).fill_nan(None)), None

    text = as_text(column, dtype).str.strip_chars()
    text = pl.when(~text.is_in(NO_NAMES) if kind == "name" else text != "").then(text)
    match kind:
        case "flag":
            value = text.str.to_lowercase().replace_strict(
                _FLAGS, default=None, return_dtype=pl.Boolean
            )
        case "time":
            value = _parse_times(text)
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


def cast_checked(name: str, column: pl.Expr, dtype: pl.DataType, kind: Kind) -> pl.Expr:
    """Like `cast`, but a value that cannot be read is an error."""
    value, unreadable = cast(column, dtype, kind)
    if unreadable is None:
        return value

    def refuse_unreadable(batch: pl.Series) -> pl.Series:
        if len(bad := batch.struct.field("bad").drop_nulls()):
            raise InputError(f"{complaint(name, bad[0], kind)}. Correct it.")
        return batch.struct.field("value")

    return pl.struct(value=value, bad=unreadable).map_batches(
        refuse_unreadable, return_dtype=DTYPES[kind], is_elementwise=True
    )


def complaint(name: str, text: str, kind: Kind) -> str:
    if kind == "time" and re.match(r"\d\d?/\d\d?/", text):
        return f"{name} holds {text[:40]!r}, where day or month may be first; write 2026-07-06"
    return f"{name} holds {text[:40]!r}, which is not {_WANTED[kind]}"


def as_text(column: pl.Expr, dtype: pl.DataType | pl.datatypes.DataTypeClass) -> pl.Expr:
    if isinstance(dtype, pl.BaseExtension):
        return as_text(column.ext.storage(), dtype.ext_storage())
    if dtype == pl.Binary:
        return column.map_batches(_decoded, return_dtype=pl.String, is_elementwise=True)
    if not dtype.is_nested():
        return column.cast(pl.String)
    wrapped = pl.struct(v=column).struct.json_encode()
    return pl.when(column.is_not_null()).then(wrapped.str.slice(len('{"v":')).str.head(-1))


def _decoded(values: pl.Series) -> pl.Series:
    """ClickHouse dumps a UUID as its 16 bytes, and may dump a text as bytes too."""
    if not values.drop_nulls().bin.size().eq(16).all():
        return pl.Series(
            [each and each.decode(errors="replace") for each in values], dtype=pl.String
        )
    return values.bin.encode("hex").str.replace(r"(.{8})(.{4})(.{4})(.{4})", "${1}-${2}-${3}-${4}-")


def _from_epoch(number: pl.Expr) -> pl.Expr:
    """Seconds, milliseconds, microseconds or nanoseconds: for any date since 1973, size tells."""
    scale = (
        pl.when(number < 1e11).then(1e6).when(number < 1e14).then(1e3).when(number < 1e17).then(1.0)
    )
    return (number * scale.otherwise(1e-3)).round().cast(pl.Int64).cast(TIME)


def _parse_times(text: pl.Expr) -> pl.Expr:
    iso = (
        text.str.replace(r"^(\d{4})/(\d\d)/(\d\d)", "${1}-${2}-${3}")
        .str.replace(r"^(\d{4}-\d\d-\d\d)$", "${1}T00:00")
        .str.replace(r"^(.{10})[ T](\d\d?:\d\d)([^:\d]|$)", "${1}T${2}:00${3}")
        .str.replace(r"^(.{10}) ", "${1}T")
        .str.replace(r"(?i)\s*(Z|UTC|GMT)$", "")
        .str.replace(r"(T[\d:.]+)$", "${1}+00:00")
        .str.replace(r" ([+-])", "${1}")
    )
    in_uuid = text.str.extract(UUID_7).str.replace("-", "").str.to_integer(base=16)
    return pl.coalesce(
        iso.str.to_datetime(
            "%Y-%m-%dT%H:%M:%S%.f%#z", time_unit="us", time_zone="UTC", strict=False
        ),
        *(
            text.str.extract(r"^(\d\d?[. ].*)").str.to_datetime(
                f"{day}{clock}", time_unit="us", time_zone="UTC", strict=False
            )
            for day in ("%d.%m.%Y", "%d %b %Y")
            for clock in (" %H:%M:%S%.f", " %H:%M", "")
        ),
        _from_epoch(text.str.extract(r"^(\d{9,}(?:\.\d+)?)$").cast(pl.Float64)),
        (in_uuid * 1000).cast(TIME),
    )


def _parse_numbers(text: pl.Expr) -> pl.Expr:
    """`0,95` has a decimal comma. `1,234` may have either kind, and is not guessed."""
    text = text.str.strip_chars("$ ")
    is_ambiguous = text.str.contains(r"^-?[1-9]\d{0,2},\d{3}$")
    pointed = pl.when(is_ambiguous).then(text).otherwise(text.str.replace(r"^(-?\d+),", "${1}."))
    return pointed.cast(pl.Float64, strict=False).fill_nan(None)
