"""A log in a ClickHouse table, counted by the server."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from itertools import islice
from os import PathLike
from zlib import crc32

import polars as pl

from cachelint.errors import InputError
from cachelint.log.clickhouse.server import Server
from cachelint.log.clickhouse.sql import QueryBuilder, Table
from cachelint.log.schema.casts import cast
from cachelint.log.schema.columns import Columns
from cachelint.log.schema.fields import FIELDS, REQUEST_PARTS, Kind
from cachelint.log.source import (
    MAX_SAMPLED_BODY_BYTES,
    Bodies,
    DrawnHit,
    LogSource,
    SampledPair,
    Selection,
    Size,
    Tally,
)

# Keeps the text of a query under the server's default limit of 256 KiB.
_LOCATORS_PER_QUERY = 10_000
_TALLY_FIELDS = (
    *("request_id", "timestamp", "model", "cache_hit", "tenant", "user", "origin_id"),
    *("response_body", "request_hash", "response_hash", "response_id", "truncated"),
)
_ENGINE = "SELECT engine_full FROM system.tables WHERE database = {d:String} AND name = {t:String}"


class ClickHouseSource(LogSource):
    def __init__(
        self,
        url: str,
        table: str,
        mapping: Mapping[str, str],
        selection: Selection,
        gateway: str | None = None,
        ca_cert: str | PathLike[str] | None = None,
    ) -> None:
        self._server = Server(url, ca_cert)
        self._table = self._described(table)
        name = f"{table} on {self._server.name}"
        super().__init__(name, Columns(name, list(self._table.types), mapping, gateway), selection)
        if self._table.name in self.columns.gateway.cut_tables:
            raise InputError(
                f"{table} shortens every body, so that different requests look equal. "
                f"{self.columns.gateway.bodies_advice}"
            )

    def tally(self, by: Sequence[str] | None, max_groups: int, sample_size: int) -> list[Tally]:
        query = self._query()
        group = ", ".join(map(query.group_value, by or ["model"]))
        return self._tally(query, group, by is None, max_groups, sample_size)

    def size(self) -> Size:
        query = self._query()
        selected, hit = query.selected(), query.field("cache_hit")
        flags = query.select({"log_selected": selected, "log_hit": f"ifNull({hit}, false)"})
        counts = "count() AS rows, countIf(log_selected) AS requests, countIf(log_hit) AS hits"
        return Size(**self._server.rows(f"SELECT {counts} FROM ({flags})", query.parameters)[0])

    def draw_hits(self, below: int) -> list[DrawnHit]:
        query = self._query()
        name, hit = query.field("request_id"), query.field("cache_hit")
        # Each drawn hit is a group of its own, and all other rows are one more.
        group = f"if(ifNull({hit}, false) AND CRC32({name}) < {below}, {name}, '')"
        return [
            DrawnHit(
                each.values[0], each.origin_id if each.has_origin else None, each.ambiguous > 0
            )
            for each in self._tally(query, group, False, 2**32, 0)
            if each.values[0]
        ]

    def _tally(
        self, query: QueryBuilder, group: str, by_entry: bool, max_groups: int, sample_size: int
    ) -> list[Tally]:
        log = {field: query.field(field) for field in _TALLY_FIELDS} | self._request_parts(query)
        log |= {
            "has_links": str("origin_id" in self.columns),
            "without_settings": str("hits_lack_settings" in self.columns),
            "scope": f"[{', '.join(map(query.group_value, self.scope))}]",
            "group": f"[{group}]",
            "selected": query.selected(),
        }
        constants = {"by_entry": by_entry, "max_groups": max_groups, "sample_size": sample_size}
        rows = self._server.rows(query.from_file("tally.sql", constants, log), query.parameters)
        for row in rows:
            row |= {
                name: _time(row[name]) for name in ("first_seen", "last_seen", "first_differing")
            }
            row |= {name: bool(row[name]) for name in ("has_origin", "listed")}
            row["pairs"] = [SampledPair(hit, peer, bool(same)) for hit, peer, same in row["pairs"]]
        return [Tally(**row) for row in rows]

    def bodies(self, locators: Collection[int]) -> dict[int, Bodies]:
        found: dict[int, Bodies] = {}
        waiting = iter(locators)
        while chunk := list(islice(waiting, _LOCATORS_PER_QUERY)):
            query = self._query()
            constants = {"locators": chunk, "max_bytes": MAX_SAMPLED_BODY_BYTES}
            sql = query.from_file("bodies.sql", constants, self._request_parts(query))
            rows = self._server.rows(sql, query.parameters)
            found |= {row["locator"]: (row["body"], *row["beside"]) for row in rows}
        return found

    def _batches(
        self, extra: Sequence[str], only_ids: Collection[str] | None
    ) -> Iterator[pl.DataFrame]:
        if only_ids is None:
            yield from self._stream(extra)
            return
        wanted = pl.Series(list(only_ids), dtype=pl.String).implode()
        checksums = iter({crc32(name.encode()) for name in only_ids})
        while chunk := list(islice(checksums, _LOCATORS_PER_QUERY)):
            for batch in self._stream(extra, chunk):
                yield batch.filter(pl.col("request_id").is_in(wanted))

    def _stream(
        self, extra: Sequence[str], checksums: Sequence[int] = ()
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
        kinds: dict[str, Kind] = FIELDS | {"selected": "flag"}
        for frame in self._server.stream(sql, query.parameters):
            frame.columns = list(wanted)
            frame = frame.select(
                cast(pl.nth(at), dtype, kinds.get(name, "text"))[0].alias(name)
                for at, (name, dtype) in enumerate(frame.schema.items())
            )
            # The queries write a missing time as the epoch.
            time = pl.selectors.datetime()
            yield frame.with_columns(pl.when(time.dt.epoch("us") != 0).then(time))

    def time_range(self) -> tuple[datetime | None, datetime | None]:
        query = self._query()
        time = query.field("timestamp")
        sql = f"SELECT min({time}) AS log_first, max({time}) AS log_last FROM {query.table}"
        (row,) = self._server.rows(sql, query.parameters)
        return _time(row["log_first"]), _time(row["log_last"])

    def _query(self) -> QueryBuilder:
        return QueryBuilder(self._table, self.columns, self.selection)

    def _request_parts(self, query: QueryBuilder) -> dict[str, str]:
        body, *beside = map(query.field, REQUEST_PARTS)
        return {"request_body": body, "beside": f"[{', '.join(beside)}]"}

    def _described(self, table: str) -> Table:
        database, _, name = table.partition(".") if "." in table else ("", "", table)
        database = database or self._server.rows("SELECT currentDatabase() AS name", {})[0]["name"]
        names = {"d": database, "t": name}
        columns = self._server.rows("DESCRIBE TABLE {d:Identifier}.{t:Identifier}", names)
        engine = self._engine(names)
        if local := re.match(r"Distributed\([^,]+, '(.*?)', '(.*?)'", engine):
            engine = self._engine({"d": local[1] or database, "t": local[2]})
        types = {column["name"]: column["type"] for column in columns}
        return Table(database, name, types, "Replacing" in engine.partition("(")[0])

    def _engine(self, names: Mapping[str, str]) -> str:
        return "".join(row["engine_full"] for row in self._server.rows(_ENGINE, names))


def _time(moment: datetime | None) -> datetime | None:
    """The client drops the zone of a UTC time, and the queries write a missing one as the epoch."""
    moment = moment and moment.replace(tzinfo=moment.tzinfo or UTC)
    return moment if moment and moment.timestamp() else None
