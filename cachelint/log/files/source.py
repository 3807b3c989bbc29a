"""A log in files, read by Polars."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import datetime

import polars as pl

from cachelint.log.files.frame_fields import LOCATOR
from cachelint.log.files.rows import FileRows
from cachelint.log.files.tables import reading
from cachelint.log.keys.frames import Narrow
from cachelint.log.source import LogSource, Selection, Size

BATCH_ROWS = 5_000
_NARROW_BATCH_ROWS = 250_000


class FileSource(LogSource):
    def __init__(
        self,
        patterns: Sequence[str],
        mapping: Mapping[str, str],
        selection: Selection,
        gateway: str | None = None,
    ) -> None:
        files = FileRows(patterns, mapping, gateway)
        super().__init__(files.name, files.columns, selection)
        self.paths = files.paths
        self.unreadable = files.unreadable
        self.left_out = files.left_out
        self._files = files  # It holds open the copies of pipes.
        self._fields = files.fields
        self._log = files.usable

    def size(self) -> Size:
        selected, hit = self._selected(), self._fields.field("cache_hit")
        flags = self._rows().select(selected, hit=selected & hit)
        with reading(self.name):
            return Size(*flags.select(pl.len(), pl.all().sum()).collect().row(0))

    def _batches(
        self, extra: Sequence[str], only_ids: Collection[str] | None
    ) -> Iterator[pl.DataFrame]:
        with reading(self.name):
            if only_ids is None:
                rows = self._as_fields(self._rows(), extra)
            else:
                # Adding nothing copies a text. Otherwise it would keep its whole page in memory.
                rows = self._as_fields(self._rows_named(only_ids), extra)
                rows = rows.with_columns(pl.col(pl.String) + "")
            yield from rows.collect_batches(chunk_size=BATCH_ROWS)

    def _narrowed(self, extra: Sequence[str], narrow: Narrow) -> Iterator[pl.DataFrame]:
        """As one query, so that Polars reads only the columns that are used."""
        with reading(self.name):
            rows = narrow(self._as_fields(self._rows(), extra))
            yield from rows.collect_batches(chunk_size=_NARROW_BATCH_ROWS)

    def time_range(self) -> tuple[datetime | None, datetime | None]:
        time = self._fields.field("timestamp")
        with reading(self.name):
            first, last = self._log.select(first=time.min(), last=time.max()).collect().row(0)
        return first, last

    def _as_fields(self, rows: pl.LazyFrame, extra: Sequence[str]) -> pl.LazyFrame:
        columns = {
            field: self._fields.field(field) for field in ("request_id", *self.columns.of_field)
        }
        columns |= {
            self.column_name(name): self._fields.named(name)
            for name in extra
            if name not in self.columns
        }
        return rows.select(**columns, selected=self._selected())

    def _rows_named(self, ids: Collection[str]) -> pl.LazyFrame:
        """Their places are found first, so that Polars can skip the bodies before and after."""
        named = self._rows().filter(self._fields.field("request_id").is_in(list(ids)))
        places = named.select(LOCATOR).collect(engine="streaming").to_series()
        if places.is_empty():
            return named.clear()
        stretch = self._log.filter(pl.col(LOCATOR).is_between(places[0], places[-1]))
        return stretch.filter(pl.col(LOCATOR).is_in(places.implode()))

    def _rows(self) -> pl.LazyFrame:
        """The selected rows, and every miss that may be an origin of one."""
        window = self.selection.window
        if not (window.since or window.until or self.selection.only):
            return self._log
        miss = ~self._fields.field("cache_hit").fill_null(False)
        return self._log.filter(
            self._selected() | (miss & self._between(window.origins_since, window.until))
        )

    def _selected(self) -> pl.Expr:
        window = self.selection.window
        selected = self._between(window.since, window.until)
        for field, values in self.selection.only.items():
            selected &= self._fields.field(field).is_in(values)
        return selected.fill_null(False).alias("selected")

    def _between(self, start: datetime | None, end: datetime | None) -> pl.Expr:
        time = self._fields.field("timestamp")
        after = time >= start if start else pl.lit(True)
        return after & (time < end) if end else after
