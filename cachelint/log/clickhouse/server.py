"""The connection to a ClickHouse server. No error from here holds the password."""

import io
import logging
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any
from urllib.parse import SplitResult, unquote, urlsplit

import clickhouse_connect
import polars as pl
from clickhouse_connect.driver.exceptions import ClickHouseError, StreamFailureError
from urllib3.exceptions import HTTPError

from cachelint.errors import InputError, first_line

PASSWORD_VARIABLE = "CACHELINT_CLICKHOUSE_PASSWORD"
_HTTP_PORT_OF_NATIVE = {9000: 8123, 9440: 8443}
_END_OF_STREAM = b"\xff\xff\xff\xff\0\0\0\0"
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


class Server:
    def __init__(self, url: str, ca_cert: str | PathLike[str] | None = None) -> None:
        self._url = _split(url)
        self._password = unquote(self._url.password or "") or os.environ.get(PASSWORD_VARIABLE, "")
        self.name = f"{self._url.scheme}://{self._url.netloc.rpartition('@')[2]}{self._url.path}"
        if ca_cert and not Path(ca_cert).is_file():
            raise InputError(f"{ca_cert} does not exist. Check --ca-cert.")
        with self._talking():
            self._client = self._connect(str(ca_cert) if ca_cert else None)
        # This reaches through views, where FINAL does not, but a read-only user may not set it.
        final = self._client.server_settings.get("final")
        self._settings = {"final": 1} if final and not final.readonly else {}

    def rows(self, sql: str, parameters: Mapping[str, Any]) -> list[dict[str, Any]]:
        with self._talking():
            return list(self._client.query(sql, parameters, self._settings).named_results())

    def stream(self, sql: str, parameters: Mapping[str, Any]) -> Iterator[pl.DataFrame]:
        import pyarrow

        with self._talking(pyarrow.ArrowException):
            raw = self._client.raw_stream(sql, parameters, self._settings, fmt="ArrowStream")
            with _Watched(raw) as watched:
                try:
                    yield from map(pl.DataFrame, pyarrow.ipc.open_stream(watched))
                finally:
                    said = watched.tail.decode(errors="replace")
                    if "DB::Exception" in said and not watched.tail.endswith(_END_OF_STREAM):
                        raise OSError(said)
                # Arrow takes a stream that stops between two batches for a whole one.
                if not watched.tail.endswith(_END_OF_STREAM):
                    raise OSError("the stream of rows broke off")

    def _connect(self, ca_cert: str | None) -> Any:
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
            ca_cert=ca_cert,
            autogenerate_session_id=False,
        )

    @contextmanager
    def _talking(self, also: type[Exception] = OSError) -> Iterator[None]:
        failures = (ClickHouseError, StreamFailureError, HTTPError, OSError, also)
        try:
            yield
        except failures as error:
            text = str(error).replace(self._password, "***") if self._password else str(error)
            raise InputError(self._explain(text)) from None

    def _explain(self, error: str) -> str:
        if said := re.search(
            r"Code: (\d+)\. DB::Exception: (.*?)(: while | in scope |\n|\. \(|$)", error
        ):
            advice = _ADVICE_FOR_CODE.get(said[1], "Check --table and --map.")
            return f"ClickHouse at {self.name} says: {said[2][:300].rstrip('.')}. {advice}"
        reason = re.search(r"(\[Errno -?\d+\] |\[SSL\S*\] )([^\"')(]+)|timed out", error)
        cause = (reason[2] or reason[0]).strip() if reason else first_line(Exception(error))
        advice = "Check that it is up, and that the URL has its HTTP port (8123, or 8443 with TLS)."
        if "certificate verify" in cause:
            advice = "Name the authority that signed it with --ca-cert."
        return f"Cannot read from ClickHouse at {self.name}: {cause}. {advice}"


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
