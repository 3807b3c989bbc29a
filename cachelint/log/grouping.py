"""How requests are put into groups: by columns, by time, and before or after a moment."""

from dataclasses import dataclass
from datetime import datetime

import polars as pl

from cachelint.log.schema.fields import TIME_BUCKETS

PERIOD = "period"
BEFORE, AFTER = "before", "after"
SEPARATOR = "\x1f"


@dataclass(frozen=True)
class Grouping:
    """An engine writes a group as one text: its values, with `SEPARATOR` between them."""

    by: tuple[str, ...] = ()
    split_at: datetime | None = None

    @property
    def names(self) -> tuple[str, ...]:
        return (*self.by, PERIOD) if self.split_at else self.by

    @property
    def columns(self) -> list[str]:
        """The names that are read from the log, and not worked out from the time."""
        return [name for name in self.by if name not in TIME_BUCKETS]

    def values(self, group: str) -> dict[str, str | None]:
        values = group.split(SEPARATOR, len(self.names) - 1)
        return {name: value or None for name, value in zip(self.names, values, strict=True)}

    def of_rows(self, schema: pl.Schema) -> pl.Expr:
        """The group of each row of a source's batch."""
        values = [_as_text(name, schema).fill_null("") for name in self.by]
        if self.split_at:
            is_after = pl.col("timestamp") >= self.split_at
            values.append(pl.when(is_after).then(pl.lit(AFTER)).otherwise(pl.lit(BEFORE)))
        return pl.concat_str(values or [pl.lit("")], separator=SEPARATOR).alias("group")


def _as_text(name: str, schema: pl.Schema) -> pl.Expr:
    if name in TIME_BUCKETS:
        return pl.col("timestamp").dt.strftime(TIME_BUCKETS[name])
    column = f"column:{name}" if f"column:{name}" in schema else name
    if schema[column] == pl.List:
        return pl.col(column).list.join(" ")
    if schema[column].is_float():
        return pl.col(column).cast(pl.String).str.strip_suffix(".0")
    return pl.col(column).cast(pl.String)
