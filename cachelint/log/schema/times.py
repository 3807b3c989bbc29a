"""Polars expressions that read a time, however it was written. Without a zone it is UTC."""

import polars as pl

from cachelint.log.schema.fields import UUID_7

TIME = pl.Datetime("us", "UTC")
SLASH_DATE = r"^(\d\d?)[/-](\d\d?)[/-](\d{4}|\d\d)\b"
"""Day or month may be first."""
_YEAR_10000_IN_MICROSECONDS = 253_402_300_800e6
_COMPACT_DIGITS = (8, 12, 14, 17)
"""A date, and then minutes, seconds or milliseconds."""
_DAY_FIRST = ("%d.%m.%Y", "%d %b %Y", "%d-%b-%Y")
_CLOCKS = (" %H:%M:%S%.f", " %H:%M", "")
_TWELVE_HOUR_CLOCKS = (" %I:%M:%S%.f %p", " %I:%M %p")


def day_comes_first(rows: pl.LazyFrame, text: pl.Expr) -> bool | None:
    """In a column of slash dates, one number above 12 settles the order of all."""
    parts = text.str.strip_chars().str.extract_groups(SLASH_DATE).struct
    first, second = (parts[at].cast(pl.UInt8).is_between(13, 31).any() for at in (0, 1))
    found = rows.select(first=first, second=second).collect(engine="streaming")
    day_first, month_first = found.row(0)
    return None if day_first == month_first else bool(day_first)


def from_number(number: pl.Expr) -> pl.Expr:
    """20260706090000, or else a time since the epoch. As the latter it would be in 2612."""
    is_compact = pl.any_horizontal(
        number.cast(pl.Float64).is_between(20.0 * 10 ** (digits - 2), 21.0 * 10 ** (digits - 2))
        for digits in _COMPACT_DIGITS
    )
    digits = pl.when(is_compact).then(number).cast(pl.Int64, strict=False).cast(pl.String)
    return (
        pl.when(is_compact).then(_from_iso(_compact_as_iso(digits))).otherwise(_from_epoch(number))
    )


def from_text(text: pl.Expr, day_first: bool | None) -> pl.Expr:
    # Each other spelling is tried only on the cells that look like it, which keeps ISO quick.
    starts_with_day = pl.when(text.str.contains(r"^\d\d?[. -]")).then(text)
    is_compact = text.str.contains(r"^20\d{6}(T\d{4}.*|\d{4}|\d{6}(\d{3}|\.\d+)?Z?|)$")
    in_uuid = text.str.extract(UUID_7).str.replace("-", "").str.to_integer(base=16)
    return pl.coalesce(
        _from_iso(text),
        _from_iso(_compact_as_iso(pl.when(is_compact).then(text))),
        _from_slashes(pl.when(text.str.contains(SLASH_DATE)).then(text), day_first),
        *(_parsed(starts_with_day, day + clock) for day in _DAY_FIRST for clock in _CLOCKS),
        _from_epoch(pl.when(~is_compact).then(text).str.extract(r"^(\d{9,}(?:\.\d+)?)$")),
        (in_uuid * 1000).cast(TIME),
    )


def _from_epoch(value: pl.Expr) -> pl.Expr:
    """Seconds, milliseconds, microseconds or nanoseconds: for any date since 1973, size tells."""
    number = value.cast(pl.Float64)
    scale = (
        pl.when(number < 1e11).then(1e6).when(number < 1e14).then(1e3).when(number < 1e17).then(1.0)
    )
    microseconds = (number * scale.otherwise(1e-3)).round()
    in_range = pl.when(microseconds.is_between(0, _YEAR_10000_IN_MICROSECONDS, "left"))
    return in_range.then(microseconds).cast(pl.Int64).cast(TIME)


def _compact_as_iso(text: pl.Expr) -> pl.Expr:
    return (
        text.str.replace(r"^(\d{14})(\d{3})", "${1}.${2}")
        .str.replace(r"^(\d{8})T?(\d\d)(\d\d)(\d\d)", "${1}T${2}:${3}:${4}")
        .str.replace(r"^(\d{8})T?(\d\d)(\d\d)", "${1}T${2}:${3}")
        .str.replace(r"^(\d{4})(\d\d)(\d\d)", "${1}-${2}-${3}")
    )


def _from_slashes(text: pl.Expr, day_first: bool | None) -> pl.Expr:
    parts = text.str.extract_groups(SLASH_DATE).struct
    first, second, year = parts[0].str.zfill(2), parts[1].str.zfill(2), parts[2]
    day, month = (first, second) if day_first else (second, first)
    # 25/03/26 could also start with its year, which 03/25/26 cannot.
    short_year = pl.lit(None, pl.String) if day_first is not False else "20" + year
    year = pl.when(year.str.len_bytes() == 4).then(year).otherwise(short_year)
    clock = text.str.replace(SLASH_DATE + ",?", "").str.replace("\u202f", " ")
    is_settled = pl.lit(day_first is not None) | (first == second)
    iso = pl.when(is_settled).then(year + "-" + month + "-" + day + clock)
    return pl.coalesce(
        _from_iso(iso), *(_parsed(iso, f"%Y-%m-%d{clock}") for clock in _TWELVE_HOUR_CLOCKS)
    )


def _from_iso(text: pl.Expr) -> pl.Expr:
    iso = (
        pl.when(text.str.contains(r"^\d{4}[-/]"))
        .then(text)
        .str.replace(r"^(\d{4})/(\d\d)/(\d\d)", "${1}-${2}-${3}")
        .str.replace(r"^(\d{4}-\d\d-\d\d)$", "${1}T00:00")
        .str.replace(r"^(.{10})[ T](\d\d?:\d\d)([^:\d]|$)", "${1}T${2}:00${3}")
        .str.replace(r"^(.{10}) ", "${1}T")
        .str.replace(r"(?i)\s*(Z|UTC|GMT)$", "")
        .str.replace(r"(T[\d:.]+)$", "${1}+00:00")
        .str.replace(r" ([+-])", "${1}")
    )
    return _parsed(iso, "%Y-%m-%dT%H:%M:%S%.f%#z")


def _parsed(text: pl.Expr, format: str) -> pl.Expr:
    return text.str.to_datetime(format, time_unit="us", time_zone="UTC", strict=False)
