"""A log in a ClickHouse table. The server filters, hashes, groups and draws."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import islice
from os import PathLike
from zlib import crc32

import polars as pl

from cachelint.errors import InputError
from cachelint.log.clickhouse.keys import bar, key_columns
from cachelint.log.clickhouse.server import Server
from cachelint.log.clickhouse.sql import QueryBuilder
from cachelint.log.clickhouse.table import describe
from cachelint.log.grouping import Grouping
from cachelint.log.keys.draw import Draw
from cachelint.log.keys.frames import (
    CENSUS,
    FOUND,
    KEY_FIELDS,
    KEYS,
    MAX_FOUND,
    refuse_too_many_groups,
)
from cachelint.log.keys.plan import KeyPlan
from cachelint.log.schema.casts import cast, complaint
from cachelint.log.schema.columns import Columns
from cachelint.log.schema.fields import FIELDS, Kind
from cachelint.log.schema.hints import SAMPLE_ROWS
from cachelint.log.schema.times import SLASH_DATE
from cachelint.log.source import LogSource, Selection, Size

# Keeps the text of a query under the server's default limit of 256 KiB.
_IDS_A_QUERY = 10_000


class ClickHouseSource(LogSource):
    max_keyed_rows = 250_000

    def __init__(
        self,
        url: str,
        table: str,
        mapping: Mapping[str, str],
        selection: Selection,
        gateway: str | None = None,
        ca_cert: str | PathLike[str] | None = None,
        time_limit: timedelta | None = None,
    ) -> None:
        self._server = Server(url, ca_cert, time_limit)
        self._table = describe(self._server, table)
        name = f"{table} on {self._server.name}"
        columns = Columns(name, list(self._table.types), mapping, gateway, self._raw_rows)
        super().__init__(name, columns, selection)
        if self._table.name in columns.gateway.cut_tables:
            raise InputError(
                f"{table} shortens every body, so that different requests look equal. "
                f"{columns.gateway.bodies_advice}"
            )
        has_unsettled_dates = self._settle_order_of_dates()
        self._count_unusable_rows(has_unsettled_dates)

    def size(self) -> Size:
        query = self._query()
        flags = query.select({"log_selected": query.selected(), "log_hit": query.is_hit()})
        counts = "count() AS rows, countIf(log_selected) AS requests, countIf(log_hit) AS hits"
        return Size(**self._server.rows(f"SELECT {counts} FROM ({flags})", query.parameters)[0])

    def census(self, grouping: Grouping) -> pl.DataFrame:
        query = self._query()
        log = {field: query.field(field) for field in ("request_id", "cache_hit")}
        log |= {"group": query.group(grouping), "selected": query.selected()}
        census = self._frame(query.from_file("census.sql", {}, log), query, CENSUS)
        refuse_too_many_groups(census, grouping)
        return census

    def keys(self, plan: KeyPlan, grouping: Grouping, draw: Draw | None) -> pl.DataFrame:
        query = self._query()
        log = {field: query.field(field) for field in KEY_FIELDS if field != "response_id"}
        log |= key_columns(query, plan, self.scope)
        log |= {
            "group": query.group(grouping),
            "selected": query.selected(),
            "cache_hit": query.is_hit(),
        }
        if draw is None:
            log |= {"drawn": "true", "crowded": "false"}
            sql = query.select({f"log_{name}": log[name] for name in KEYS})
        else:
            constants = {
                "same_request_only": draw.same_request_only,
                "misses_are_rarer_by": draw.misses_are_rarer_by,
                "with_ids": query.bind(list(draw.with_ids), "Array(String)"),
            }
            sql = query.from_file("keys.sql", constants, log | {"bar": bar(draw)})
        return _without_epoch(self._frame(sql, query, KEYS)).with_columns(
            pl.col(pl.UInt64).replace(0, None),
            (pl.selectors.string() - pl.selectors.by_name("group", "request_id")).replace("", None),
        )

    def examples(self, ids: Collection[str]) -> pl.DataFrame:
        return pl.concat(self._stream((), _checksums(ids), most=len(ids)))

    def rows_with_id(self, any_id: str, names: Sequence[str]) -> pl.DataFrame:
        query = self._query()
        bare, quoted = (query.bind(text, "String") for text in (any_id, f'"{any_id}"'))
        texts = [query.field(name) if name in FIELDS else query.named(name) for name in names]
        has_it = " OR ".join(f"{text} = {bare} OR position({text}, {quoted}) > 0" for text in texts)
        log = {
            "log_id": query.field("request_id"),
            "log_time": query.field("timestamp"),
            "log_hit": query.is_hit(),
            "log_found": f"{query.selected()} AND ({has_it})",
        }
        sql = (
            f"SELECT log_id, log_time, log_hit FROM ({query.select(log)}) WHERE log_found "
            f"ORDER BY log_hit DESC, log_time DESC LIMIT {MAX_FOUND}"
        )
        return self._frame(sql, query, FOUND)

    def time_range(self) -> tuple[datetime | None, datetime | None]:
        query = self._query()
        time = query.field("timestamp")
        sql = f"SELECT min({time}) AS log_first, max({time}) AS log_last FROM {query.table}"
        (row,) = self._server.rows(sql, query.parameters)
        return _time(row["log_first"]), _time(row["log_last"])

    def _batches(
        self, extra: Sequence[str], only_ids: Collection[str] | None
    ) -> Iterator[pl.DataFrame]:
        if only_ids is None:
            yield from self._stream(extra)
            return
        wanted = pl.Series(list(only_ids), dtype=pl.String).implode()
        checksums = iter(_checksums(only_ids))
        while chunk := list(islice(checksums, _IDS_A_QUERY)):
            for batch in self._stream(extra, chunk):
                yield batch.filter(pl.col("request_id").is_in(wanted))

    def _stream(
        self, extra: Sequence[str], checksums: Collection[int] = (), most: int | None = None
    ) -> Iterator[pl.DataFrame]:
        query = self._query()
        wanted = {
            self.column_name(name): query.named(name) for name in (*self.columns.of_field, *extra)
        }
        wanted |= {"request_id": query.field("request_id"), "selected": query.selected()}
        sql = query.select({f"log_{index}": sql for index, sql in enumerate(wanted.values())})
        if checksums:
            place = list(wanted).index("request_id")
            sql = f"SELECT * FROM ({sql}) WHERE CRC32(log_{place}) IN {list(checksums)}"
        if most is not None:
            sql += f" LIMIT {most}"
        kinds: dict[str, Kind] = FIELDS | {"selected": "flag"}
        for frame in self._server.stream(sql, query.parameters):
            frame.columns = list(wanted)
            yield _without_epoch(
                frame.select(
                    cast(pl.nth(at), dtype, kinds.get(name, "text"))[0].alias(name)
                    for at, (name, dtype) in enumerate(frame.schema.items())
                )
            )

    def _frame(self, sql: str, query: QueryBuilder, schema: pl.Schema) -> pl.DataFrame:
        frames = [schema.to_frame()]
        for frame in self._server.stream(sql, query.parameters, self.progress):
            frame.columns = schema.names()
            frames.append(frame.cast(schema))
        return pl.concat(frames)

    def _query(self) -> QueryBuilder:
        return QueryBuilder(self._table, self.columns, self.selection)

    def _raw_rows(self) -> pl.LazyFrame:
        """Some rows in the table's own columns, as text, for advice on what to map."""
        query = self._query()
        names = list(self._table.types)
        texts = [
            f"{query.fields.column_as_text(name)} AS log_{at}" for at, name in enumerate(names)
        ]
        sql = f"SELECT {', '.join(texts)} FROM {query.table} LIMIT {SAMPLE_ROWS}"
        return self._frame(sql, query, pl.Schema(dict.fromkeys(names, pl.String()))).lazy()

    def _settle_order_of_dates(self) -> bool:
        """One number above 12 settles the order of all. Tells whether some stay unsettled."""
        query = self._query()
        text = query.fields.text_of(self.columns.of_field.get("timestamp", []), "time")
        if text is None:
            return False
        parts = f"extractGroups({text}, {query.bind(SLASH_DATE, 'String')})"
        first, second = (f"max(toUInt8OrZero({parts}[{place}]))" for place in (1, 2))
        sql = f"SELECT {first} AS log_first, {second} AS log_second FROM {query.table}"
        (row,) = self._server.rows(sql, query.parameters)
        if (row["log_first"] > 12) != (row["log_second"] > 12):
            self._table = replace(self._table, day_first=row["log_first"] > 12)
        return bool(row["log_first"]) and self._table.day_first is None

    def _count_unusable_rows(self, has_unsettled_dates: bool) -> None:
        query = self._query()
        left_out, unreadable = query.left_out(), query.unreadable()
        tests = left_out | unreadable
        if not tests:
            return
        # Of several reasons, the first counts. A row with no readable time may be in any window.
        reason = f"arrayFirstIndex(test -> test, [{', '.join(tests.values())}])"
        counts = [f"countIf({reason} = {at + 1}) AS log_{at}" for at in range(len(tests))]
        in_reach = f"{query.in_reach()} OR {unreadable.get('timestamp', 'false')}"
        sql = f"SELECT {', '.join(counts)} FROM {query.table} WHERE {in_reach}"
        (row,) = self._server.rows(sql, query.parameters)
        for name, count in zip(tests, row.values(), strict=True):
            if count and name in left_out:
                self.left_out.rows[name] = count
            elif count:
                where = f'a cell of "{self.columns.of_field[name][0].written}"'
                looks_like = "03/04/2026" if has_unsettled_dates else ""
                self.unreadable.add(complaint(where, looks_like, FIELDS[name]), count)


def _checksums(ids: Collection[str]) -> set[int]:
    """They go into a query in the place of the ids, which can be of any length."""
    return {crc32(name.encode()) for name in ids}


def _without_epoch(frame: pl.DataFrame) -> pl.DataFrame:
    """The queries write a missing time as the epoch."""
    time = pl.selectors.datetime()
    return frame.with_columns(pl.when(time.dt.epoch("us") != 0).then(time))


def _time(moment: datetime | None) -> datetime | None:
    """The client drops the zone of a UTC time, and the queries write a missing one as the epoch."""
    moment = moment and moment.replace(tzinfo=moment.tzinfo or UTC)
    return moment if moment and moment.timestamp() else None
