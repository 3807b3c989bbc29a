"""The ClickHouse engine behind HTTP, or the server in CACHELINT_TEST_CLICKHOUSE_URL."""

import io
import os
import re
import threading
from base64 import b64decode
from contextlib import ExitStack
from itertools import count
from urllib.parse import parse_qsl, urlsplit

import chdb
import clickhouse_connect

from tests.support.loopback import Loopback


class Front(Loopback):
    """Hands each query to the embedded engine, and keeps what went in and out."""

    def __init__(self, folder, tls=None, read_only=False, password=None):
        super().__init__(tls)
        self.queries, self.bytes_sent = [], 0
        self.spoil = lambda sql, content: content
        self._read_only, self._password = read_only, password
        self._engine, self._turn = chdb.connect(str(folder)), threading.Lock()
        if read_only:
            self._engine.query("SET readonly = 1")

    def query(self, sql, format="CSV", parameters=None):
        with self._turn:
            return self._engine.query(sql, format, params=parameters or {}).bytes()

    def answer(self, request, body):
        fields = dict(parse_qsl(urlsplit(request.path).query, keep_blank_values=True))
        login = b64decode(request.headers.get("Authorization", " ").split(" ")[1]).decode()
        if self._password and not login.endswith(f":{self._password}"):
            return 403, {}, f"Code: 516. DB::Exception: {login}: Authentication failed".encode()
        sql = fields.get("query", "") + body.decode()
        sql, *format = re.split(r"\s+FORMAT (\w+)\s*$", sql)
        sql += " SETTINGS final = 1" * ("final" in fields and sql.startswith(("SELECT", "--")))
        parameters = {name[6:]: value for name, value in fields.items() if name[:6] == "param_"}
        self.queries.append((sql, parameters))
        try:
            content = self.query(sql, format[0] if format else "TSV", parameters)
        except Exception as error:
            return 500, {}, str(error).encode()
        self.bytes_sent += len(content)
        return 200, {}, self.spoil(sql, content)


class ClickHouse(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.folder = folder
        self._numbers = count()
        if url := os.environ.get("CACHELINT_TEST_CLICKHOUSE_URL"):
            self.url, self.front = url, None
            self._client = clickhouse_connect.get_client(dsn=url, secure=url.startswith("https"))
        else:
            self.front = self.enter_context(Front(folder))
            self.url = self.front.url

    def run(self, sql):
        return self.front.query(sql).decode() if self.front else self._client.command(sql)

    def name(self):
        name = f"cachelint_test_{os.getpid()}_{next(self._numbers)}"
        self.callback(self.run, f"DROP TABLE IF EXISTS {name}")
        return name

    def table(self, frame, types=None, engine="MergeTree ORDER BY tuple()"):
        """`types` gives ClickHouse's own type for any column that should not get the plain one."""
        name, plain = (
            self.name(),
            {"Boolean": "Bool", "Datetime": "DateTime64(6, 'UTC')", "Null": "String"},
        )
        columns = []
        for column in frame:
            kind = "Array(String)" if column.dtype.is_nested() else type(column.dtype).__name__
            kind = plain.get(kind, kind)
            kind = f"Nullable({kind})" if column.has_nulls() and "Array" not in kind else kind
            columns.append(f"`{column.name}` {(types or {}).get(column.name, kind)}")
        self.run(f"CREATE TABLE {name} ({', '.join(columns)}) ENGINE = {engine}")
        self.insert(name, frame)
        return name

    def insert(self, table, frame):
        frame.write_ndjson(content := io.BytesIO())
        settings = "SETTINGS date_time_input_format = 'best_effort'"
        if self.front:
            (file := self.folder / "rows.jsonl").write_bytes(content.getvalue())
            self.run(f"INSERT INTO {table} FROM INFILE '{file}' {settings} FORMAT JSONEachRow")
        else:
            self._client.command(
                f"INSERT INTO {table} {settings} FORMAT JSONEachRow", data=content.getvalue()
            )

    def source(self, frame, *table_options):
        return [self.url, "--table", self.table(frame, *table_options), "--since", "2000-01-01"]
