"""A read-only connection to PostgreSQL or SQLite. None stays open between two queries."""

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from os import PathLike
from pathlib import Path
from typing import Any

import sqlalchemy as sql
from sqlalchemy.exc import ArgumentError, DBAPIError

from cachelint.errors import InputError, first_line
from cachelint.log.databases.names import sqlite_path
from cachelint.log.files.spool import Record
from cachelint.log.schema.undecodable import KEEP_BYTES_APART

PASSWORD_VARIABLE = "CACHELINT_POSTGRES_PASSWORD"
_SECONDS_TO_CONNECT = 5
_ROWS_A_FETCH = 1_000
# LiteLLM's DATABASE_URL is Prisma's, and libpq refuses what it does not know.
_PRISMA_OPTIONS = (
    *("schema", "pgbouncer", "connection_limit", "pool_timeout"),
    *("socket_timeout", "statement_cache_size"),
)


class Database:
    def __init__(
        self,
        source: str,
        ca_cert: str | PathLike[str] | None = None,
        time_limit: timedelta | None = None,
    ) -> None:
        self.path = sqlite_path(source)
        """`None` for PostgreSQL."""
        self.schema: str | None = None
        self._time_limit = time_limit
        if self.path:
            self.name = str(self.path)
            self._engine = _sqlite_engine(self.path)
        else:
            url = _parsed(source)
            self.name = str(sql.URL.create("postgresql", None, None, *url[3:6]))
            self.schema = url.normalized_query.get("schema", (None,))[-1]
            self._engine = _postgres_engine(url, ca_cert)

    @contextmanager
    def connected(self) -> Iterator[sql.Connection]:
        try:
            with self._engine.connect() as connection:
                if not self.path:
                    self._set_up_transaction(connection)
                yield connection
        except DBAPIError as error:
            raise self._explained(first_line(error.orig or error)) from None

    def records(self, query: sql.Select[Any]) -> Iterator[Record]:
        """Streamed, with each value as the text that an export would hold."""
        started = time.monotonic()
        with self.connected() as connection:
            result = connection.execute(query.execution_options(yield_per=_ROWS_A_FETCH))
            names = list(result.keys())
            for rows in result.partitions():
                # The server's own limit starts again with each fetch.
                taken = timedelta(seconds=time.monotonic() - started)
                if self._time_limit and taken > self._time_limit:
                    raise self._explained("statement timeout")
                yield from (dict(zip(names, map(_as_text, row), strict=True)) for row in rows)

    def _set_up_transaction(self, connection: sql.Connection) -> None:
        """These end with the transaction, so they leave no trace behind a connection pooler."""
        settings = {"TimeZone": "UTC", "DateStyle": "ISO"}
        if self._time_limit:
            settings["statement_timeout"] = f"{self._time_limit / timedelta(milliseconds=1):.0f}"
        calls = (sql.func.set_config(name, value, True) for name, value in settings.items())
        connection.execute(sql.select(*calls))

    def _explained(self, reason: str) -> InputError:
        if "statement timeout" in reason:
            advice = "Narrow --since and --lookback, or raise --timeout."
        elif "password" in reason:
            advice = f"Check the user in the URL, and the password in {PASSWORD_VARIABLE}."
        elif "permission denied" in reason:
            advice = "Grant this user SELECT on the table."
        elif self.path:
            advice = "Check the file, or read a copy that sqlite3's .backup made."
        else:
            advice = "Check the URL, and that the server is up."
        return InputError(f"Cannot read {self.name}: {' '.join(reason.split())}. {advice}")


def _parsed(source: str) -> sql.URL:
    # A password that is taken for a host or a port would be shown as one.
    problem = InputError(
        "Cannot read the PostgreSQL URL. Write postgresql://user@host:5432/database, "
        f"and put the password in {PASSWORD_VARIABLE}."
    )
    try:
        url = sql.make_url(source)
    except (ArgumentError, ValueError):
        raise problem from None
    if "@" in f"{url.host}{url.database}":
        raise problem
    return url


def _postgres_engine(url: sql.URL, ca_cert: str | PathLike[str] | None) -> sql.Engine:
    defaults = {"connect_timeout": str(_SECONDS_TO_CONNECT), "application_name": "cachelint"}
    if password := os.environ.get(PASSWORD_VARIABLE):
        url = url.set(password=url.password or password)
    if ca_cert:
        if not Path(ca_cert).is_file():
            raise InputError(f"{ca_cert} does not exist. Check --ca-cert.")
        url = url.update_query_dict({"sslmode": "verify-full", "sslrootcert": str(ca_cert)})
    url = url.difference_update_query(_PRISMA_OPTIONS)
    return sql.create_engine(
        url.set(drivername="postgresql+psycopg", query={**defaults, **url.query}),
        poolclass=sql.NullPool,
        execution_options={"postgresql_readonly": True},
    )


def _sqlite_engine(path: Path) -> sql.Engine:
    if not path.is_file():
        raise InputError(f"{path} does not exist. Give the file's path, without sqlite://.")

    def connect() -> sqlite3.Connection:
        connection = sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)
        # The default fails on a text that is not UTF-8, and quotes it.
        connection.text_factory = lambda text: text.decode(errors=KEEP_BYTES_APART)
        return connection

    return sql.create_engine("sqlite://", creator=connect, poolclass=sql.NullPool)


def _as_text(value: object) -> str | None:
    if isinstance(value, bytes):
        return value.decode(errors=KEEP_BYTES_APART)
    return None if value is None else str(value)
