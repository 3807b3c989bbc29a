"""A server that is slow, silent, or not ClickHouse at all."""

import signal
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager
from urllib.parse import parse_qsl, urlsplit

import polars as pl
import pytest

from cachelint.log.clickhouse import server as server_module
from cachelint.log.open import open_log
from cachelint.triage.diversity import diversity
from tests.support.clickhouse import Front
from tests.support.logs import collapsed_log, frame_of
from tests.support.loopback import Loopback

LOG = frame_of(collapsed_log())


class Slow(Front):
    """Holds the counting query until it is killed or let go."""

    def __init__(self, folder):
        super().__init__(folder, read_only=True)
        self.is_running, self.is_over = threading.Event(), threading.Event()
        self.running_id, self.was_killed = None, False

    def answer(self, request, body):
        fields = dict(parse_qsl(urlsplit(request.path).query))
        sql = fields.get("query", "") + body.decode()
        if "some_hits" in sql:
            self.running_id = fields["query_id"]
            self.is_running.set()
            self.is_over.wait(60)
            if self.was_killed:
                return 500, {}, b"Code: 394. DB::Exception: Query was cancelled."
        elif self.running_id and self.running_id in sql:
            if not sql.startswith("KILL QUERY"):
                return 200, {}, b"40\n"
            self.was_killed = True
            self.is_over.set()
        return super().answer(request, body)


@pytest.fixture
def slow(clickhouse):
    if not clickhouse.front:
        pytest.skip("holds up the embedded engine")
    with Slow(clickhouse.folder) as server:
        server.flags = ["--table", clickhouse.table(LOG), "--since", "2000-01-01"]
        yield server
        server.is_over.set()


def test_the_time_limit_holds_for_a_read_only_user(cli, slow):
    cli("diversity", slow.url, *slow.flags, "--timeout", "1s").refused("time limit", "--timeout")
    assert slow.was_killed


@pytest.mark.parametrize("interruption", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_cancels_the_query(slow, interruption):
    command = [sys.executable, "-m", "cachelint", "diversity", slow.url, *slow.flags]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        assert slow.is_running.wait(60)
        process.send_signal(interruption)
        assert "Traceback" not in process.communicate(timeout=60)[1]
    assert (slow.was_killed, process.returncode) == (True, 128 + interruption)


def test_a_long_query_shows_progress(slow, monkeypatch):
    monkeypatch.setattr(server_module, "SECONDS_BETWEEN_LOOKS", 0.05)
    steps = []

    @contextmanager
    def progress(description, total):
        def advance(done):
            steps.append((description, done, total))
            slow.is_over.set()

        yield advance

    source = open_log(slow.url, table=slow.flags[1], since="2000-01-01")
    source.progress = progress
    assert diversity(source).status == "collapsed"
    assert steps[0] == ("The server is reading", 40, 100)


def test_a_server_that_says_nothing(cli, monkeypatch):
    monkeypatch.setattr(server_module, "SECONDS_TO_ANSWER", 1)
    with socket.create_server(("127.0.0.1", 0)) as mute:
        url = f"http://127.0.0.1:{mute.getsockname()[1]}"
        cli("diversity", url).refused("did not answer in time")


@pytest.mark.parametrize(
    ("status", "content"),
    [
        (200, b""),
        (200, b"<html>my secret</html>"),
        (502, b"my secret"),
        (500, b"Code: 6. DB::Exception: Cannot parse 'my secret'. (CANNOT_PARSE_TEXT)"),
    ],
)
def test_a_strange_reply_is_not_quoted(cli, status, content):
    class Strange(Loopback):
        def answer(self, request, body):
            return status, {}, content

    with Strange() as server:
        result = cli("diversity", server.url)
    result.refused("ClickHouse at")
    assert "secret" not in result.text


@pytest.mark.parametrize(
    "query", ["DESCRIBE", "engine_full", "some_hits", "count() AS rows", "log_0"]
)
def test_an_empty_reply_to_any_query(cli, clickhouse, query):
    with Front(clickhouse.folder) as server:
        server.spoil = lambda sql, content: b"" if query in sql else content
        cli("diversity", server.url, *clickhouse.source(LOG)[1:]).refused("empty")


@pytest.mark.parametrize("name", ["me:hunter2@db.example:8123", "me:hunter2@db.example/llm"])
def test_a_password_without_a_scheme_is_not_shown(cli, name):
    result = cli("diversity", name)
    result.refused("matches no file")
    assert "hunter2" not in result.text


@pytest.mark.parametrize(
    "written",
    [
        ["2026-03-02T10:00:00+01:00", "2026/03/14 09:00"],
        ["20260302090000", "1773478800000"],
        ["02/03/2026 09:00", "14/03/2026 09:00"],
        ["03/02/2026 09:00", "03/14/2026 09:00"],
        ["02.03.2026 09:00", "14 Mar 2026 09:00"],
        ["2026-03-02 09:00:00", "03/04/2026 09:00"],
        ["2026-03-02 09:00:00", "soon"],
        ["2026-03-02 09:00:00", "12"],
    ],
)
def test_times_as_text_are_read_as_in_files(clickhouse, write, written):
    log = LOG.head(2).with_columns(timestamp=pl.Series(written))
    file = open_log(write(log), since="2000-01-01")
    table = open_log(clickhouse.url, table=clickhouse.table(log), since="2000-01-01")
    times = [sorted(pl.concat(each.batches())["timestamp"]) for each in (file, table)]
    assert times[0] == times[1]
    assert file.unreadable.rows == table.unreadable.rows == 2 - len(times[0])
    reasons = [each.unreadable.first_reason.partition('"')[2] for each in (file, table)]
    assert reasons[0] == reasons[1]


def test_a_hint_is_tried_on_the_table(cli, clickhouse):
    status = pl.col("cache_hit").replace_strict({True: "HIT", False: "MISS"})
    log = LOG.with_columns(cache_status=status).drop("cache_hit")
    cli("diversity", *clickhouse.source(log)).refused("--map cache_hit=cache_status")
