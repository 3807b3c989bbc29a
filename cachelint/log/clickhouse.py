"""A log in a ClickHouse table, counted by the server."""

import logging
import os
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from itertools import islice
from typing import Any
from urllib.parse import SplitResult, unquote, urlsplit

import clickhouse_connect
import polars as pl
from clickhouse_connect.driver.exceptions import ClickHouseError, StreamFailureError
from urllib3.exceptions import HTTPError

from cachelint.errors import InputError, first_line
from cachelint.log.casts import cast_column
from cachelint.log.clickhouse_sql import QueryBuilder
from cachelint.log.fields import FIELDS, Columns
from cachelint.log.source import MAX_SAMPLED_BODY_BYTES, LogSource, SampledPair, Selection, Tally

PASSWORD_VARIABLE = "CACHELINT_CLICKHOUSE_PASSWORD"
_HTTP_PORT_OF_NATIVE = {9000: 8123, 9440: 8443}
# Keeps the text of a query under the server's default limit of 256 KiB.
_LOCATORS_PER_QUERY = 10_000
_TALLY_FIELDS = (
    *("request_id", "timestamp", "model", "cache_hit", "tenant", "user", "origin_id"),
    *("request_body", "response_body", "request_hash", "response_hash", "response_id"),
)
_ADVICE_FOR_CODE = {
    "60": "Name the table with --table.",
    "81": "Check the database in the URL or in --table.",
    "194": f"Check the user in the URL and the password in {PASSWORD_VARIABLE}.",
    "241": "Narrow --since or --lookback.",
    "497": "Ask for SELECT on the table.",
    "516": f"Check the user in the URL and the password in {PASSWORD_VARIABLE}.",
}

# The client logs each retry; its final error says all that a user needs.
logging.getLogger("clickhouse_connect").addHandler(logging.NullHandler())


class ClickHouseSource(LogSource):
    def __init__(
        self, url: str, table: str, mapping: Mapping[str, str], selection: Selection
    ) -> None:
        self._url = _split(url)
        self._password = unquote(self._url.password or "") or os.environ.get(PASSWORD_VARIABLE, "")
        self._server = f"{self._url.scheme}://{self._url.netloc.rpartition('@')[2]}{self._url.path}"
        self._table = table.split(".", 1)
        name = f"{table} on {self._server}"
        with self._talking():
            self._client = self._connect()
        query = QueryBuilder(self._table, {}, Columns(name, [], {}), selection)
        described = self._rows(query, f"DESCRIBE TABLE {query.table}")
        self._types = {column["name"]: column["type"] for column in described}
        super().__init__(name, Columns(name, list(self._types), mapping), selection)

    def tally(self, by: Sequence[str] | None, max_groups: int, sample_size: int) -> list[Tally]:
        query = self._query()
        log = {field: query.field(field) for field in _TALLY_FIELDS} | {
            "has_links": str("origin_id" in self.columns),
            "scope": f"[{', '.join(map(query.group_value, self.scope))}]",
            "group": f"[{', '.join(map(query.group_value, by or ['model']))}]",
            "selected": query.selected(),
        }
        constants = {"by_entry": by is None, "max_groups": max_groups, "sample_size": sample_size}
        return [
            Tally(
                **row
                | {
                    name: _time(row[name])
                    for name in ("first_seen", "last_seen", "first_differing")
                }
                | {name: bool(row[name]) for name in ("has_origin", "listed")}
                | {
                    "pairs": [
                        SampledPair(hit, peer, bool(same)) for hit, peer, same in row["pairs"]
                    ]
                }
            )
            for row in self._rows(query, query.from_file("tally.sql", constants, log))
        ]

    def bodies(self, locators: Collection[int]) -> dict[int, str]:
        found = {}
        waiting = iter(locators)
        while chunk := list(islice(waiting, _LOCATORS_PER_QUERY)):
            query = self._query()
            constants = {"locators": chunk, "max_bytes": MAX_SAMPLED_BODY_BYTES}
            log = {"request_body": query.field("request_body")}
            rows = self._rows(query, query.from_file("bodies.sql", constants, log))
            found |= {row["locator"]: row["body"] for row in rows}
        return found

    def batches(self, extra: Sequence[str] = ()) -> Iterator[pl.DataFrame]:
        import pyarrow

        query = self._query()
        wanted = {name: query.named(name) for name in (*self.columns.of_field, *self.scope, *extra)}
        wanted = {self.column_name(name): sql for name, sql in wanted.items()}
        wanted |= {"request_id": query.field("request_id"), "selected": query.selected()}
        sql = query.select({f"log_{index}": sql for index, sql in enumerate(wanted.values())})
        with (
            self._talking(pyarrow.ArrowException),
            self._client.query_arrow_stream(sql, query.parameters) as stream,
        ):
            for batch in stream:
                frame = pl.DataFrame(batch)
                frame.columns = list(wanted)
                frame = frame.select(
                    cast_column(
                        name, dtype, "flag" if name == "selected" else FIELDS.get(name, "text")
                    ).alias(name)
                    for name, dtype in frame.schema.items()
                )
                # The queries write a missing time as the epoch.
                time = pl.selectors.datetime()
                yield frame.with_columns(pl.when(time.dt.epoch("us") != 0).then(time))

    def time_range(self) -> tuple[datetime | None, datetime | None]:
        query = self._query()
        time = query.field("timestamp")
        sql = f"SELECT min({time}) AS log_first, max({time}) AS log_last FROM {query.table}"
        (row,) = self._rows(query, sql)
        return _time(row["log_first"]), _time(row["log_last"])

    def _query(self) -> QueryBuilder:
        return QueryBuilder(self._table, self._types, self.columns, self.selection)

    def _rows(self, query: QueryBuilder, sql: str) -> list[dict[str, Any]]:
        with self._talking():
            return list(self._client.query(sql, query.parameters).named_results())

    def _connect(self) -> Any:
        url = self._url
        if url.scheme == "chdb":
            return _embedded_client(unquote(url.netloc + url.path))
        # The client ignores the scheme, and would send the password in the clear.
        secure = url.scheme == "https" or (url.scheme == "clickhouse" and url.port in (443, 8443))
        return clickhouse_connect.get_client(
            interface="https" if secure else "http",
            host=url.hostname,
            port=url.port or (8443 if secure else 8123),
            username=unquote(url.username or "default"),
            password=self._password,
            database=unquote(url.path.strip("/")) or None,
            secure=secure,
            autogenerate_session_id=False,
        )

    @contextmanager
    def _talking(self, *also: type[Exception]) -> Iterator[None]:
        try:
            yield
        except (ClickHouseError, StreamFailureError, HTTPError, OSError, *also) as error:
            text = str(error).replace(self._password, "***") if self._password else str(error)
            raise InputError(self._explain(text)) from None

    def _explain(self, error: str) -> str:
        if said := re.search(
            r"Code: (\d+)\. DB::Exception: (.*?)(: while | in scope |\n|\. \(|$)", error
        ):
            advice = _ADVICE_FOR_CODE.get(said[1], "Check --table and --map.")
            return f"ClickHouse at {self._server} says: {said[2][:300].rstrip('.')}. {advice}"
        reason = re.search(r"(\[Errno -?\d+\] |\[SSL\S*\] )([^\"')(]+)|timed out", error)
        cause = (reason[2] or reason[0]).strip() if reason else first_line(Exception(error))
        return (
            f"Cannot read from ClickHouse at {self._server}: {cause}. "
            "Check that the server is up and that the URL names its HTTP port (8123, or 8443 with TLS)."
        )


def _split(url: str) -> SplitResult:
    try:
        parts = urlsplit(url)
        port = parts.port
    except ValueError:
        parts, port = urlsplit(""), None
    if parts.scheme != "chdb" and (
        not parts.hostname or "@" in parts.path + parts.query + parts.fragment
    ):
        raise InputError(
            "The ClickHouse URL is malformed. Write it like https://user@host:8443/database, "
            f"with the password in {PASSWORD_VARIABLE}."
        )
    if port in _HTTP_PORT_OF_NATIVE:
        raise InputError(
            f"Port {port} is ClickHouse's native protocol. "
            f"Use its HTTP port, usually {_HTTP_PORT_OF_NATIVE[port]}."
        )
    return parts


def _embedded_client(folder: str) -> Any:
    if not os.path.isdir(folder):  # noqa: PTH112 (an empty Path would be the working folder)
        raise InputError(f"chdb://{folder} is not a folder. Give the folder of a chdb database.")
    try:
        import chdb  # noqa: F401
    except ImportError:
        raise InputError("chdb:// needs the embedded engine. Run: pip install chdb") from None
    return clickhouse_connect.get_client(interface="chdb", path=folder)


def _time(moment: datetime | None) -> datetime | None:
    """The client drops the zone of a UTC time, and the queries write a missing one as the epoch."""
    moment = moment and moment.replace(tzinfo=moment.tzinfo or UTC)
    return moment if moment and moment.timestamp() else None
