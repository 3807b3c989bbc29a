"""A real PostgreSQL server on this machine, for the length of a `with` block."""

import json
import os
import shutil
import socket
import subprocess
import tempfile
from itertools import count
from pathlib import Path

import psycopg

PASSWORD = "pass@word/of:the#test"


def postgres_programs():
    """Debian keeps them off the PATH."""
    found = [shutil.which("pg_ctl"), *sorted(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"))]
    return next((Path(each).resolve().parent for each in found if each), None)


class Postgres:
    def __enter__(self):
        self._numbers = count()
        # The server refuses to run as root, and no other user may enter pytest's folders.
        self._user = "nobody" if os.geteuid() == 0 else None
        self._folder = Path(tempfile.mkdtemp())
        (self._folder / "password").write_text(PASSWORD)
        if self._user:
            shutil.chown(self._folder, self._user)
            shutil.chown(self._folder / "password", self._user)
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self._run(
            "initdb", "--username=owner", "--pwfile=password", "--auth=scram-sha-256",
            "--encoding=UTF8", "--locale=C", "--no-sync",
        )  # fmt: skip
        # Times must come out right whatever the server's own zone and style are.
        settings = (
            f"-p {self.port} -h 127.0.0.1 -k '' -c fsync=off -c log_statement=all "
            "-c timezone=Asia/Tokyo -c datestyle=SQL,DMY"
        )
        self._run("pg_ctl", "start", "--wait", "--log=server.log", f"--options={settings}")
        return self

    def __exit__(self, *_):
        self._run("pg_ctl", "stop", "--mode=immediate")
        shutil.rmtree(self._folder)

    def new_database(self):
        name = f"test_{next(self._numbers)}"
        with self.connect("postgres") as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return name

    def connect(self, database):
        return psycopg.connect(self.url(database), password=PASSWORD, autocommit=True)

    def url(self, database, user="owner"):
        return f"postgresql://{user}@127.0.0.1:{self.port}/{database}"

    def log(self):
        return (self._folder / "server.log").read_text()

    def _run(self, program, *arguments):
        done = subprocess.run(
            [postgres_programs() / program, "--pgdata=data", *arguments],
            cwd=self._folder,
            user=self._user,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr


def insert(connection, table, records):
    """PostgreSQL reads each value as the type of its column."""
    connection.execute("SET timezone = 'UTC'")
    connection.execute(
        f"INSERT INTO {table} SELECT * FROM jsonb_populate_recordset(NULL::{table}, %s)",
        [psycopg.types.json.Jsonb(records, dumps=lambda value: json.dumps(value, default=str))],
    )


SPEND_LOGS = """CREATE TABLE "LiteLLM_SpendLogs" (
    request_id text PRIMARY KEY, call_type text, api_key text, spend double precision,
    "startTime" timestamp(3), "endTime" timestamp(3), request_duration_ms integer,
    model text, model_group text, "user" text, metadata jsonb, cache_hit text, cache_key text,
    request_tags jsonb, team_id text, organization_id text, end_user text,
    requester_ip_address text, messages jsonb, response jsonb, session_id text, status text,
    proxy_server_request jsonb, litellm_call_id text
)"""
"""Part of LiteLLM's table, with the types that its Prisma schema gives."""
