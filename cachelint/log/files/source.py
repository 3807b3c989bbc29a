"""A log in files, counted by Polars."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import datetime
from functools import cached_property
from zlib import crc32

import polars as pl

from cachelint.log.files.frame_fields import LOCATOR
from cachelint.log.files.frame_keys import BATCH_ROWS, BodyKeys
from cachelint.log.files.frame_tally import tally_frame
from cachelint.log.files.rows import FileRows
from cachelint.log.files.tables import reading
from cachelint.log.origins import link_origins
from cachelint.log.schema.fields import REQUEST_PARTS
from cachelint.log.source import (
    MAX_SAMPLED_BODY_BYTES,
    Bodies,
    DrawnHit,
    LogSource,
    Selection,
    Size,
    Tally,
)

_NARROW = ("request_id", "timestamp", "model", "tenant", "user", "origin_id", "response_id")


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
        self._scan = files.scan
        self._log = files.usable

    def tally(self, by: Sequence[str] | None, max_groups: int, sample_size: int) -> list[Tally]:
        self.columns.require("cache_hit")
        if by is None:
            return tally_frame(self._linked, None, max_groups, sample_size)
        groups = {f"by{at}": self._fields.group_value(name) for at, name in enumerate(by)}
        with reading(self.name):
            values = self._rows().select(locator=LOCATOR, **groups).collect()
        linked = self._linked.join(values, on="locator", maintain_order="left")
        return tally_frame(linked, list(map(pl.col, groups)), max_groups, sample_size)

    def bodies(self, locators: Collection[int]) -> dict[int, Bodies]:
        wanted = self._scan.filter(pl.col(LOCATOR).is_in(list(locators)))
        with reading(self.name):
            # Adding nothing copies a text. Otherwise it would keep its whole page in memory.
            found = wanted.select(
                LOCATOR, *(self._fields.field(name) + "" for name in REQUEST_PARTS)
            )
            small = pl.col("request_body").str.len_bytes() <= MAX_SAMPLED_BODY_BYTES
            rows = found.collect(engine="streaming").filter(small).iter_rows()
        return {row[0]: row[1:] for row in rows}

    def size(self) -> Size:
        selected, hit = self._selected(), self._fields.field("cache_hit")
        flags = self._rows().select(selected, hit=selected & hit)
        with reading(self.name):
            return Size(*flags.select(pl.len(), pl.all().sum()).collect().row(0))

    def draw_hits(self, below: int) -> list[DrawnHit]:
        origin_id = pl.lit(self._linked["request_id"]).gather("origin").alias("origin_id")
        hits = self._linked.filter("selected", "cache_hit").select(
            "request_id", origin_id, "ambiguous"
        )
        return [DrawnHit(*row) for row in hits.iter_rows() if crc32(row[0].encode()) < below]

    def _batches(
        self, extra: Sequence[str], only_ids: Collection[str] | None
    ) -> Iterator[pl.DataFrame]:
        columns = {
            field: self._fields.field(field) for field in ("request_id", *self.columns.of_field)
        }
        columns |= {
            self.column_name(name): self._fields.named(name)
            for name in extra
            if name not in self.columns
        }
        with reading(self.name):
            rows = self._rows().select(**columns, selected=self._selected())
            if only_ids is not None:
                rows = rows.filter(pl.col("request_id").is_in(list(only_ids)))
            yield from rows.collect_batches(chunk_size=BATCH_ROWS)

    def time_range(self) -> tuple[datetime | None, datetime | None]:
        time = self._fields.field("timestamp")
        with reading(self.name):
            first, last = self._log.select(first=time.min(), last=time.max()).collect().row(0)
        return first, last

    @cached_property
    def _linked(self) -> pl.DataFrame:
        """One narrow row a request."""
        field = self._fields.field
        narrow = [
            *map(field, (*_NARROW, "request_hash", "response_hash", "truncated")),
            self._selected(),
            field("cache_hit").fill_null(False),
            field("cache_hit").is_null().alias("unflagged"),
            pl.struct(
                pl.lit(0),
                *(
                    self._fields.named(name).alias(f"scope{at}")
                    for at, name in enumerate(self.scope)
                ),
            )
            .hash()
            .alias("scope"),
        ]
        with reading(self.name):
            rows = BodyKeys(self._rows(), self._fields, self.columns, self.unreadable).rows(narrow)
        order = "timestamp", "request_id" if "timestamp" in self.columns else "locator"
        return link_origins(rows.sort(order).with_row_index("row"), "origin_id" in self.columns)

    def _rows(self) -> pl.LazyFrame:
        """The selected rows, and every miss that may be an origin of one."""
        window = self.selection.window
        if not (window.since or window.until or self.selection.models):
            return self._log
        miss = ~self._fields.field("cache_hit").fill_null(False)
        return self._log.filter(
            self._selected() | (miss & self._between(window.origins_since, window.until))
        )

    def _selected(self) -> pl.Expr:
        window, models = self.selection.window, self.selection.models
        selected = self._between(window.since, window.until)
        if models:
            selected &= self._fields.field("model").is_in(models)
        return selected.fill_null(False).alias("selected")

    def _between(self, start: datetime | None, end: datetime | None) -> pl.Expr:
        time = self._fields.field("timestamp")
        after = time >= start if start else pl.lit(True)
        return after & (time < end) if end else after
