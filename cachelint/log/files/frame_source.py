"""A log whose rows Polars scans: files, or what was copied from a database."""

from abc import abstractmethod
from collections.abc import Collection, Iterator, Sequence
from datetime import datetime

import polars as pl

from cachelint.log.files.errors import reading
from cachelint.log.files.places import PLACE
from cachelint.log.files.rows import Rows
from cachelint.log.keys.frames import Narrow
from cachelint.log.source import LogSource, Size

BATCH_ROWS = 5_000
_NARROW_BATCH_ROWS = 250_000


class FrameSource(LogSource):
    @property
    @abstractmethod
    def rows(self) -> Rows: ...

    def size(self) -> Size:
        selected, hit = self._selected(), self.rows.fields.field("cache_hit")
        flags = self._in_reach().select(selected, hit=selected & hit)
        with reading(self.name):
            return Size(*flags.select(pl.len(), pl.all().sum()).collect().row(0))

    def _batches(
        self, extra: Sequence[str], only_ids: Collection[str] | None
    ) -> Iterator[pl.DataFrame]:
        with reading(self.name):
            self._make_readable(extra)
            if only_ids is None:
                rows = self._as_fields(self._in_reach(), extra)
            else:
                rows = self._at_places(self._places_of(only_ids), extra)
            yield from rows.collect_batches(chunk_size=BATCH_ROWS)

    def examples(self, ids: Collection[str]) -> pl.DataFrame:
        with reading(self.name):
            places = self._places_of(ids).head(len(ids))
            return self._at_places(places, ()).collect(engine="streaming")

    def _narrowed(self, extra: Sequence[str], narrow: Narrow) -> Iterator[pl.DataFrame]:
        """As one query, so that Polars reads only the columns that are used."""
        with reading(self.name):
            self._make_readable(extra)
            rows = narrow(self._as_fields(self._in_reach(), extra))
            yield from rows.collect_batches(chunk_size=_NARROW_BATCH_ROWS)

    def time_range(self) -> tuple[datetime | None, datetime | None]:
        time = self.rows.fields.field("timestamp")
        with reading(self.name):
            first, last = (
                self.rows.usable.select(first=time.min(), last=time.max()).collect().row(0)
            )
        return first, last

    def _make_readable(self, extra: Sequence[str]) -> None:
        """For a source whose `rows` have only the columns that were asked for."""

    def _as_fields(self, rows: pl.LazyFrame, extra: Sequence[str]) -> pl.LazyFrame:
        columns = {
            field: self.rows.fields.field(field) for field in ("request_id", *self.columns.of_field)
        }
        columns |= {
            self.column_name(name): self.rows.fields.named(name)
            for name in extra
            if name not in self.columns
        }
        return rows.select(**columns, selected=self._selected())

    def _places_of(self, ids: Collection[str]) -> pl.LazyFrame:
        is_named = self.rows.fields.field("request_id").is_in(list(ids))
        return self._in_reach().filter(is_named).select(PLACE)

    def _at_places(self, query: pl.LazyFrame, extra: Sequence[str]) -> pl.LazyFrame:
        """The places are found first, so that Polars can skip the bodies between them."""
        places = query.collect(engine="streaming").to_series()
        rows = self.rows.scan.filter(pl.col(PLACE).is_in(places.implode()))
        # Adding nothing copies a text. Otherwise it would keep its whole page in memory.
        return self._as_fields(rows, extra).with_columns(pl.col(pl.String) + "")

    def _in_reach(self) -> pl.LazyFrame:
        """The selected rows, and every miss that may be an origin of one."""
        window = self.selection.window
        if not (window.since or window.until or self.selection.only):
            return self.rows.usable
        miss = ~self.rows.fields.field("cache_hit").fill_null(False)
        return self.rows.usable.filter(
            self._selected() | (miss & self._between(window.origins_since, window.until))
        )

    def _selected(self) -> pl.Expr:
        window = self.selection.window
        selected = self._between(window.since, window.until)
        for field, values in self.selection.only.items():
            selected &= self.rows.fields.field(field).is_in(values)
        return selected.fill_null(False).alias("selected")

    def _between(self, start: datetime | None, end: datetime | None) -> pl.Expr:
        time = self.rows.fields.field("timestamp")
        after = time >= start if start else pl.lit(True)
        return after & (time < end) if end else after
