"""The connection to a ClickHouse server. No query outlives the command that sent it."""

import io
import logging
import math
import os
import threading
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import timedelta
from os import PathLike
from pathlib import Path
from typing import Any
from urllib.parse import SplitResult, unquote, urlsplit
from uuid import uuid4

import clickhouse_connect
import polars as pl
import pyarrow
from urllib3 import Timeout

from cachelint.common.progress import Progress, silent
from cachelint.errors import InputError
from cachelint.log.clickhouse.server_errors import (
    PASSWORD_VARIABLE,
    TIME_LIMIT,
    BrokenReply,
    explain,
)

SECONDS_TO_ANSWER = 5
"""For the greeting, and for anything else that takes a working server no time."""
SECONDS_BETWEEN_LOOKS = 1.0
_SECONDS_OF_SILENCE = 300
_HTTP_PORT_OF_NATIVE = {9000: 8123, 9440: 8443}
_END_OF_STREAM = b"\xff\xff\xff\xff\0\0\0\0"
_STEPS = 100
_LEAST_BYTES_A_FRAME = 8_000_000
# Handing a small block to other threads takes longer than unpacking it.
_ON_ONE_THREAD = pyarrow.ipc.IpcReadOptions(use_threads=False)

# The client logs each retry; its final error says all that a user needs.
logging.getLogger("clickhouse_connect").addHandler(logging.NullHandler())


class Server:
    def __init__(
        self,
        url: str,
        ca_cert: str | PathLike[str] | None = None,
        time_limit: timedelta | None = None,
    ) -> None:
        self._url = _split(url)
        self.name = f"{self._url.scheme}://{self._url.netloc.rpartition('@')[2]}{self._url.path}"
        if ca_cert and not Path(ca_cert).is_file():
            raise InputError(f"{ca_cert} does not exist. Check --ca-cert.")
        self._seconds = math.ceil(time_limit.total_seconds()) if time_limit else None
        self._control = None
        """A second connection, which looks at the first one's query and can stop it."""
        with self._talking():
            if self._url.scheme == "chdb":
                self._client = _embedded_client(unquote(self._url.netloc + self._url.path))
            else:
                self._client, self._control = self._connect(ca_cert), self._connect(ca_cert)
                silence = self._seconds + 1 if self._seconds else _SECONDS_OF_SILENCE
                self._client.timeout = Timeout(connect=SECONDS_TO_ANSWER, read=silence)
        wanted = {
            "final": 1,  # This reaches through views, where FINAL does not.
            "max_execution_time": self._seconds,
            "cancel_http_readonly_queries_on_client_close": 1,
        }
        known = self._client.server_settings
        self._settings = {
            name: value
            for name, value in wanted.items()
            if value and name in known and not known[name].readonly
        }

    def rows(self, sql: str, parameters: Mapping[str, Any]) -> list[dict[str, Any]]:
        """For a query that always gives a row."""
        with self._running(silent) as settings:
            rows = list(self._client.query(sql, parameters, settings).named_results())
            if not rows:
                raise BrokenReply
            return rows

    def stream(
        self, sql: str, parameters: Mapping[str, Any], progress: Progress = silent
    ) -> Iterator[pl.DataFrame]:
        """A column with bytes that are not UTF-8 comes as `Binary`."""
        with self._running(progress) as settings:
            raw = self._client.raw_stream(sql, parameters, settings, fmt="ArrowStream")
            with _Watched(raw) as watched:
                try:
                    batches = pyarrow.ipc.open_stream(watched, options=_ON_ONE_THREAD)
                    yield from map(_as_frame, _joined(batches))
                except Exception as error:
                    raise BrokenReply(f"{watched.tail.decode(errors='replace')} {error}") from None
                # Arrow takes a stream that stops between two batches for a whole one.
                if not watched.tail.endswith(_END_OF_STREAM):
                    raise BrokenReply(watched.tail.decode(errors="replace"))

    def _connect(self, ca_cert: str | PathLike[str] | None) -> Any:
        url = self._url
        # The client ignores the scheme, and would send the password in the clear.
        secure = url.scheme == "https" or (url.scheme == "clickhouse" and url.port in (443, 8443))
        return clickhouse_connect.get_client(
            interface="https" if secure else "http",
            host=url.hostname,
            port=url.port or (8443 if secure else 8123),
            username=unquote(url.username or "default"),
            password=unquote(url.password or "") or os.environ.get(PASSWORD_VARIABLE, ""),
            database=unquote(url.path.strip("/")) or None,
            secure=secure,
            ca_cert=str(ca_cert) if ca_cert else None,
            autogenerate_session_id=False,
            connect_timeout=SECONDS_TO_ANSWER,
            send_receive_timeout=SECONDS_TO_ANSWER,
            query_retries=0,
        )

    @contextmanager
    def _running(self, progress: Progress) -> Iterator[dict[str, Any]]:
        """Gives the settings for one query, and stops that query if it is not read to its end."""
        name, finished = f"cachelint-{uuid4()}", threading.Event()
        deadline = time.monotonic() + (self._seconds or math.inf)
        watcher = threading.Thread(
            target=self._watch, args=(name, deadline, finished, progress), daemon=True
        )
        watcher.start()
        try:
            with self._talking():
                yield self._settings | {"query_id": name}
        except BaseException as error:
            self._cancel(name)
            if isinstance(error, InputError) and time.monotonic() >= deadline:
                raise InputError(f"On ClickHouse at {self.name}, {TIME_LIMIT}.") from None
            raise
        finally:
            finished.set()
            watcher.join(SECONDS_BETWEEN_LOOKS)

    def _watch(
        self, name: str, deadline: float, finished: threading.Event, progress: Progress
    ) -> None:
        """A read-only user cannot set a time limit, but may look at and stop its own query."""
        if self._control is None or finished.wait(SECONDS_BETWEEN_LOOKS):
            return
        shown = 0
        with progress("The server is reading", _STEPS) as advance:
            while time.monotonic() < deadline:
                done = max(shown, self._steps_done(name))
                advance(done - shown)
                shown = done
                if finished.wait(min(SECONDS_BETWEEN_LOOKS, deadline - time.monotonic())):
                    return
        self._cancel(name)

    def _steps_done(self, name: str) -> int:
        done = f"toUInt32(least(1, read_rows / greatest(total_rows_approx, 1)) * {_STEPS})"
        sql = f"SELECT {done} FROM system.processes WHERE query_id = '{name}'"
        with suppress(Exception):  # Not every user may look.
            return int(self._control.command(sql)) if self._control else 0
        return 0

    def _cancel(self, name: str) -> None:
        if self._control:
            with suppress(Exception):  # The error that led here is the one to report.
                self._control.command(f"KILL QUERY WHERE query_id = '{name}' ASYNC")

    @contextmanager
    def _talking(self) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        # On a reply that is not ClickHouse's, the client fails in any number of ways.
        except Exception as error:
            raise InputError(explain(self.name, error)) from None


def _joined(batches: Iterable[pyarrow.RecordBatch]) -> Iterator[pyarrow.Table]:
    """A filter can leave one row in each of the server's blocks, and every frame has a cost."""
    waiting, size = [], 0
    for batch in batches:
        waiting.append(batch)
        size += batch.get_total_buffer_size()
        if size >= _LEAST_BYTES_A_FRAME:
            yield pyarrow.Table.from_batches(waiting).combine_chunks()
            waiting, size = [], 0
    if waiting:
        yield pyarrow.Table.from_batches(waiting).combine_chunks()


def _as_frame(table: pyarrow.Table) -> pl.DataFrame:
    columns = []
    for column in table.columns:
        try:
            column.validate(full=True)
        except pyarrow.ArrowInvalid:
            column = column.cast(pyarrow.binary())
        columns.append(column)
    return pl.DataFrame(pyarrow.table(columns, table.column_names))


class _Watched(io.RawIOBase):
    """A response that remembers how it ended."""

    def __init__(self, response: Any) -> None:
        self._response = response
        self.tail = b""

    def readable(self) -> bool:
        return True

    def read(self, size: int = -1) -> bytes:
        pieces = []
        # The text of an error reads as a huge length, so nothing is reserved ahead.
        while size > 0 and (piece := self._response.read(min(size, 1 << 24))):
            pieces.append(piece)
            size -= len(piece)
            self.tail = (self.tail + piece[-2_000:])[-2_000:]
        return b"".join(pieces)

    def close(self) -> None:
        self._response.close()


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
