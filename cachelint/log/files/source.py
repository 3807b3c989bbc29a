"""A log in files, counted by Polars."""

import shutil
import sys
import tempfile
from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import datetime
from functools import cached_property
from pathlib import Path
from zlib import crc32

import polars as pl

from cachelint.errors import InputError, NoEvidenceError
from cachelint.log.files.find_files import STANDARD_INPUT, find_files
from cachelint.log.files.frame_fields import LOCATOR, FrameFields
from cachelint.log.files.frame_keys import BATCH_ROWS, BodyKeys
from cachelint.log.files.frame_tally import tally_frame
from cachelint.log.files.tables import Place, reading, scan_tables
from cachelint.log.origins import link_origins
from cachelint.log.schema.casts import complaint
from cachelint.log.schema.columns import Columns
from cachelint.log.schema.fields import FIELDS, REQUEST_PARTS
from cachelint.log.schema.gateway import known_headers
from cachelint.log.source import (
    MAX_SAMPLED_BODY_BYTES,
    Bodies,
    DrawnHit,
    LogSource,
    Selection,
    Size,
    Tally,
)
from cachelint.log.unreadable import Unreadable

_NARROW = ("request_id", "timestamp", "model", "tenant", "user", "origin_id", "response_id")


class FileSource(LogSource):
    def __init__(
        self,
        patterns: Sequence[str],
        mapping: Mapping[str, str],
        selection: Selection,
        gateway: str | None = None,
    ) -> None:
        name = ", ".join("standard input" if each == STANDARD_INPUT else each for each in patterns)
        unreadable = Unreadable()
        headers = [*FIELDS, *known_headers(), *mapping.values()]
        with reading(name):
            scan = scan_tables(self._places(patterns), headers, unreadable)
            schema = scan.collect_schema()
        if unreadable.rows and not schema:
            raise _nothing_readable(name, unreadable)
        if not schema:
            raise NoEvidenceError(f"{name} is empty, so nothing was checked.")
        super().__init__(name, Columns(name, schema.names(), mapping, gateway), selection)
        self.unreadable = unreadable
        self._fields = FrameFields(schema, self.columns)
        self._scan = scan.with_row_index(LOCATOR)
        with reading(name):
            self._log = self._usable_rows()

    def tally(self, by: Sequence[str] | None, max_groups: int, sample_size: int) -> list[Tally]:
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

    def _places(self, patterns: Sequence[str]) -> list[Place]:
        urls = [each for each in patterns if "://" in each]
        self.paths = find_files([each for each in patterns if each not in (*urls, STANDARD_INPUT)])
        places: list[Place] = [*self.paths, *urls]
        if STANDARD_INPUT in patterns:
            places.append(Path(STANDARD_INPUT))
        return [self._rereadable(each) for each in places]

    def _rereadable(self, place: Place) -> Place:
        """A pipe can be read only once."""
        is_input = place == Path(STANDARD_INPUT)
        if isinstance(place, str) or (place.is_file() and not is_input):
            return place
        self._piped = copy = tempfile.NamedTemporaryFile(prefix="cachelint-input-")  # noqa: SIM115
        with sys.stdin.buffer if is_input else place.open("rb") as pipe:
            shutil.copyfileobj(pipe, copy)
        copy.flush()
        return Path(copy.name)

    def _usable_rows(self) -> pl.LazyFrame:
        """Without old versions, deleted and failed rows, and those that cannot be read."""
        fields, columns = self._fields, self.columns
        hit = fields.field("cache_hit")
        is_void = pl.all_horizontal(
            fields.field(name).is_null() for name in ("model", "cache_hit", "timestamp")
        )
        keys = {
            f"key{at}": pl.selectors.by_name(name).as_expr()
            for at, name in enumerate(columns.row_key)
        }
        version = (
            pl.selectors.by_name(columns.row_version).as_expr()
            if columns.row_version
            else pl.lit(0)
        )
        rows = self._scan.select(
            LOCATOR,
            **keys,
            version=version,
            dropped=fields.any_of(columns.skip)
            | (fields.any_of(columns.failed) & ~hit.fill_null(False)),
            cache_hit=fields.unreadable("cache_hit"),
            timestamp=fields.unreadable("timestamp"),
            void=is_void,
        ).collect(engine="streaming")
        if keys:
            # The newest version first, and only then deletions, or a deleted row comes back.
            has_key = pl.col(list(keys)[-1]).cast(pl.String).fill_null("") != ""
            newest_first = (
                pl.col("version").cast(pl.Float64, strict=False),
                pl.col("version"),
                pl.col(LOCATOR),
            )
            is_older = has_key & ~pl.struct(list(keys)).is_first_distinct()
            rows = (
                rows.sort(newest_first, descending=True, nulls_last=True)
                .with_columns(dropped=pl.col("dropped") | is_older)
                .sort(LOCATOR)
            )
        bad = rows.filter(~pl.col("dropped"), pl.coalesce("cache_hit", "timestamp").is_not_null())
        for field in ("cache_hit", "timestamp"):
            for at, text in bad.select(LOCATOR, field).drop_nulls().head(1).iter_rows():
                where = f'row {at + 1:,}: "{columns.of_field[field][0].written}"'
                self.unreadable.add(complaint(where, text, FIELDS[field]), 0)
        self.unreadable.rows += len(bad)
        self._count_strays(rows.filter("void", ~pl.col("dropped"))[LOCATOR])
        unusable = rows.filter(
            pl.col("dropped") | pl.col("void") | pl.col(LOCATOR).is_in(bad[LOCATOR].implode())
        )[LOCATOR]
        if self.unreadable.rows and len(unusable) == len(rows):
            raise _nothing_readable(self.name, self.unreadable)
        return (
            self._scan.filter(~pl.col(LOCATOR).is_in(unusable.implode()))
            if len(unusable)
            else self._scan
        )

    def _count_strays(self, void: pl.Series) -> None:
        """An empty row is nothing. One with other content may be a request that was mangled."""
        if len(void):
            rows = self._scan.filter(pl.col(LOCATOR).is_in(void.implode())).collect()
            texts = pl.selectors.string().str.strip_chars().replace("", None)
            has_content = pl.any_horizontal(pl.exclude(LOCATOR).is_not_null())
            if len(strays := rows.with_columns(texts).filter(has_content)[LOCATOR]):
                self.unreadable.add(
                    f"row {strays[0] + 1:,} has no model, time or hit flag", len(strays)
                )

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


def _nothing_readable(name: str, unreadable: Unreadable) -> InputError:
    return InputError(
        f"No row of {name} can be read: {unreadable.first_reason}. Correct it, or use --map."
    )
