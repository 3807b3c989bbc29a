"""A log in Parquet files, counted by Polars."""

import glob
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any

import polars as pl

from cachelint.bundled import SAMPLE, SAMPLE_LOG
from cachelint.errors import InputError, first_line
from cachelint.log.casts import DTYPES, cast_column
from cachelint.log.fields import FIELDS, TIME_BUCKETS, Columns
from cachelint.log.frame_tally import tally_frame
from cachelint.log.origins import link_origins, possible_origins
from cachelint.log.source import MAX_SAMPLED_BODY_BYTES, LogSource, Selection, Tally
from cachelint.request.parse import parse_answer, parse_request

_BATCH_ROWS = 5_000
_SUFFIXES = (".parquet", ".pq", ".parq")


class FileSource(LogSource):
    def __init__(
        self, patterns: Sequence[str], mapping: Mapping[str, str], selection: Selection
    ) -> None:
        self.name = ", ".join(patterns)
        self.paths = find_files(patterns)
        with self._reading():
            self._scan = self._scan_files()
            self._schema = self._scan.collect_schema()
        super().__init__(self.name, Columns(self.name, self._schema.names(), mapping), selection)

    def tally(self, by: Sequence[str] | None, max_groups: int, sample_size: int) -> list[Tally]:
        if by is None:
            return tally_frame(self._linked, None, max_groups, sample_size)
        groups = [self._group_value(name).alias(f"by{index}") for index, name in enumerate(by)]
        with self._reading():
            values = self._rows().select("locator", *groups).collect()
        linked = self._linked.join(values, on="locator", maintain_order="left")
        return tally_frame(linked, list(map(pl.col, values.columns[1:])), max_groups, sample_size)

    def bodies(self, locators: Collection[int]) -> dict[int, str]:
        body = self._field("request_body")
        wanted = self._numbered().filter(pl.col("locator").is_in(list(locators)))
        with self._reading():
            found = wanted.select("locator", body).collect(engine="streaming")
        small = pl.col("request_body").str.len_bytes() <= MAX_SAMPLED_BODY_BYTES
        return dict(found.filter(small).iter_rows())

    def batches(self, extra: Sequence[str] = ()) -> Iterator[pl.DataFrame]:
        names = dict.fromkeys(["request_id", *self.columns.of_field, *self.scope, *extra])
        columns = [
            self._field(name) if name in FIELDS and name not in extra else self._named(name)
            for name in names
        ]
        with self._reading():
            rows = self._rows().select(*columns, self._selected())
            yield from rows.collect_batches(chunk_size=_BATCH_ROWS)

    def time_range(self) -> tuple[datetime | None, datetime | None]:
        time = self._field("timestamp")
        with self._reading():
            first, last = self._scan.select(first=time.min(), last=time.max()).collect().row(0)
        return first, last

    @cached_property
    def _linked(self) -> pl.DataFrame:
        """One narrow row a request. Each body column is read once and never held whole."""
        narrow = ("request_id", "timestamp", "model", "tenant", "user", "origin_id")
        hit = self._field("cache_hit")
        with self._reading():
            rows = self._parsed(
                self._rows(),
                "response_body",
                _answer_columns,
                *map(self._field, (*narrow, "response_id", "request_hash", "response_hash")),
                "locator",
                self._selected(),
                hit.fill_null(False),
                hit.is_null().alias("unflagged"),
                pl.struct(pl.lit(0), *map(self._named, self.scope)).hash().alias("scope"),
            ).with_columns(
                answer=pl.coalesce("answer", _hash_or_null("response_hash")),
                response_id=pl.coalesce("response_id", "body_id"),
            )
            needed = rows["locator"].filter(possible_origins(rows)).implode()
            requests = self._parsed(
                self._numbered().filter(pl.col("locator").is_in(needed)),
                "request_body",
                _request_columns,
                "locator",
            )
        request = pl.coalesce("request", _hash_or_null("request_hash"))
        rows = (
            rows.join(requests, on="locator", how="left")
            .with_columns(request=request)
            .with_columns(
                identity=pl.when(request.is_not_null()).then(pl.struct("request", "scope").hash())
            )
            .sort("timestamp", "request_id" if "timestamp" in self.columns else "locator")
            .with_row_index("row")
        )
        return link_origins(rows, "origin_id" in self.columns)

    def _parsed(
        self,
        rows: pl.LazyFrame,
        field: str,
        parse: Callable[[list[str | None]], pl.DataFrame],
        *beside: pl.Expr | str,
    ) -> pl.DataFrame:
        """Replace a body column with what `parse` makes of it, once for each distinct body."""
        body = self._field(field)
        rows = rows.select(*beside, body, body_hash=body.hash())
        kept = [rows.head(0).drop(field).collect()]
        parsed = [parse([]).with_columns(kept[0]["body_hash"])]
        seen: set[int] = set()
        for batch in rows.collect_batches(chunk_size=_BATCH_ROWS):
            new = batch.select("body_hash", field).filter(
                pl.Series([not (key in seen or seen.add(key)) for key in batch["body_hash"]])  # type: ignore[func-returns-value]
            )
            parsed.append(parse(new[field].to_list()).with_columns(new["body_hash"]))
            kept.append(batch.drop(field))
        return pl.concat(kept).join(pl.concat(parsed), on="body_hash").drop("body_hash")

    def _scan_files(self) -> pl.LazyFrame:
        scans = []
        for path in self.paths:
            scans.append(pl.scan_parquet(path, glob=False))
            with self._reading(str(path)):
                scans[-1].collect_schema()
        return pl.concat(scans, how="diagonal_relaxed")

    def _numbered(self) -> pl.LazyFrame:
        return self._scan.with_row_index("locator")

    def _rows(self) -> pl.LazyFrame:
        """The selected rows, and every miss that may be an origin of one."""
        window = self.selection.window
        if not (window.since or window.until or self.selection.models):
            return self._numbered()
        miss = ~self._field("cache_hit").fill_null(False)
        return self._numbered().filter(
            self._selected() | (miss & self._between(window.origins_since, window.until))
        )

    def _selected(self) -> pl.Expr:
        window, models = self.selection.window, self.selection.models
        selected = self._between(window.since, window.until)
        if models:
            selected &= self._field("model").is_in(models)
        return selected.fill_null(False).alias("selected")

    def _between(self, start: datetime | None, end: datetime | None) -> pl.Expr:
        time = self._field("timestamp")
        after = time >= start if start else pl.lit(True)
        return after & (time < end) if end else after

    def _field(self, field: str) -> pl.Expr:
        if field == "request_id":
            number = pl.format("row-{}", (pl.col("locator") + 1).cast(pl.String).str.zfill(9))
            logged = [self._named(field)] if field in self.columns else []
            return pl.coalesce(*logged, number).alias(field)
        if field in self.columns:
            return self._named(field)
        return pl.lit(None, DTYPES[FIELDS[field]]).alias(field)

    def _named(self, name: str) -> pl.Expr:
        column, kind = self.columns.find(name)
        return cast_column(column, self._schema[column], kind).alias(self.column_name(name))

    def _group_value(self, name: str) -> pl.Expr:
        if name in TIME_BUCKETS:
            self.columns.require("timestamp", needed_for=f"--by {name}")
            return self._field("timestamp").dt.strftime(TIME_BUCKETS[name])
        column, kind = self.columns.find(name)
        return cast_column(column, self._schema[column], "locale" if kind == "locale" else "text")

    @contextmanager
    def _reading(self, name: str = "") -> Iterator[None]:
        try:
            yield
        except (pl.exceptions.PolarsError, OSError) as error:
            raise InputError(
                f"Cannot read {name or self.name}: {first_line(error)}. "
                "Check that it is a complete Parquet file."
            ) from error


def find_files(patterns: Sequence[str]) -> list[Path]:
    found: dict[Path, Path] = {}
    for pattern in patterns:
        named = SAMPLE_LOG if pattern == SAMPLE else Path(pattern).expanduser()
        if named.is_file():
            files = [named]
        else:
            matches = (
                [named] if named.exists() else map(Path, glob.glob(str(named), recursive=True))
            )
            files = [file for match in matches for file in _logs_in(match)]
        if not files:
            problem = "holds no Parquet file" if named.exists() else "matches no file or folder"
            raise InputError(f"{pattern} {problem}. Give a Parquet log or a ClickHouse URL.")
        found |= {file.resolve(): file for file in sorted(files)}
    # A shell's *.parquet takes in the labels that lie beside a log.
    logs = [file for file in found.values() if ".labels." not in file.name]
    return logs or list(found.values())


def _logs_in(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    return [
        file
        for file in path.rglob("*")
        if file.suffix.lower() in _SUFFIXES
        and file.is_file()
        and not any(part.startswith((".", "_")) for part in file.relative_to(path).parts)
    ]


def _hash_or_null(name: str) -> pl.Expr:
    return pl.when(pl.col(name).is_not_null()).then(pl.col(name).hash())


def _answer_columns(bodies: list[str | None]) -> pl.DataFrame:
    keys: list[int | None] = []
    ids: list[Any] = []
    for answer in map(parse_answer, bodies):
        keys.append(answer and answer.key)
        ids.append(answer and answer.response_id)
    return pl.DataFrame(
        {"answer": keys, "body_id": ids}, {"answer": pl.UInt64, "body_id": pl.String}
    )


def _request_columns(bodies: list[str | None]) -> pl.DataFrame:
    keys = [request and request.sent_key for request in map(parse_request, bodies)]
    return pl.DataFrame({"request": keys}, {"request": pl.UInt64})
