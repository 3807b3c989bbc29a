"""ClickHouse as it is run in production."""

import socket
import ssl
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import polars as pl
import pytest
import trustme

from cachelint.common.bundled import QUERIES
from tests.support.clickhouse import Front
from tests.support.gateways import MAP, as_table, helicone, langfuse, rewritten
from tests.support.logs import collapsed_log, frame_of, repeating_log, sample
from tests.support.readings import read_by

LOG = frame_of(collapsed_log())
ALL = ("--since", "2000-01-01")


@pytest.fixture
def front(clickhouse):
    if not clickhouse.front:
        pytest.skip("watches or spoils the traffic of the embedded engine")
    return lambda **options: Front(clickhouse.folder, **options)


def test_the_default_window_is_a_day(ask, clickhouse):
    now = datetime.now(UTC)
    times = pl.Series([now - timedelta(hours=hours) for hours in (30, 29, 28, 7, 6, 5, 4, 3, 2, 1)])
    result = ask(
        "diversity", clickhouse.url, "--table", clickhouse.table(LOG.with_columns(timestamp=times))
    )
    assert (result["requests"], result["groups"][0]["unchecked_hits"]) == (7, 0)
    assert result["window"]["since"]


def test_a_read_only_user_can_do_everything(ask, clickhouse, front):
    table = clickhouse.table(LOG)
    with front(read_only=True) as server:
        with pytest.raises(Exception, match="READONLY"):
            server.query("SELECT 1 SETTINGS final = 1")
        for command in ("diversity", "collapse", "inspect"):
            assert ask(command, server.url, "--table", f"default.{table}", *ALL)["hits"] == 9


def test_https_means_tls_on_any_port(ask, cli, clickhouse, front):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path("ca.pem")
    flags = ("--table", clickhouse.table(LOG), *ALL)
    with front(tls=context) as server:
        assert ask("diversity", server.url, *flags, "--ca-cert", "ca.pem")["hits"] == 9
        cli("diversity", server.url, *flags).refused("--ca-cert")
    with front() as plain:
        cli("diversity", plain.url.replace("http:", "https:"), *flags).refused("Cannot read")
        assert plain.queries == []


def test_the_password_is_never_shown(cli, clickhouse, front, monkeypatch):
    flags = ("--table", clickhouse.table(LOG), *ALL)
    with front(password="hunter2") as server:
        results = [
            cli("diversity", server.url.replace("//", f"//me:{word}@"), *flags)
            for word in ("hunter2", "hunter3")
        ]
        monkeypatch.setenv("CACHELINT_CLICKHOUSE_PASSWORD", "hunter2")
        results.append(cli("diversity", server.url, *flags))
    assert [result.code for result in results] == [0, 2, 0]
    assert not any("hunter" in result.text for result in results)


@pytest.mark.parametrize("read_only", [False, True])
@pytest.mark.parametrize("through_a_view", [False, True])
def test_old_versions_and_deleted_rows_do_not_count(
    ask, clickhouse, front, read_only, through_a_view
):
    rows = as_table(rewritten(sample(), langfuse), ["metadata"])
    table = clickhouse.table(rows, {"metadata": MAP}, "ReplacingMergeTree(event_ts) ORDER BY id")
    clickhouse.run(f"SYSTEM STOP MERGES {table}")
    later = rows.tail(30).with_columns(
        pl.col("event_ts") + timedelta(hours=1), is_deleted=pl.int_range(30) % 2
    )
    clickhouse.insert(table, later)
    if through_a_view:
        clickhouse.run(f"CREATE VIEW {(view := clickhouse.name())} AS SELECT * FROM {table}")
    with front(read_only=read_only) as server:
        source = (server.url, "--table", view if through_a_view else table, *ALL)
        assert (
            ask("diversity", *source)["requests"] == ask("inspect", *source)["requests"] == 426 - 15
        )


def test_row_versions_behind_a_table_that_reads_others(ask, clickhouse):
    rows = as_table(rewritten(sample(), helicone))
    table = clickhouse.table(rows, {}, "ReplacingMergeTree(updated_at) ORDER BY request_id")
    clickhouse.insert(table, rows.head(40))
    name = clickhouse.name()
    clickhouse.run(f"CREATE TABLE {name} AS merge(currentDatabase(), '^{table}$')")
    assert ask("diversity", clickhouse.url, "--table", name, *ALL)["requests"] == 426


def test_bytes_that_are_not_utf8(ask, clickhouse):
    table = clickhouse.table(LOG)
    broken = (
        "concat(model, unhex('ff')) AS model, concat(request_body, unhex('fe')) AS request_body"
    )
    clickhouse.run(f"INSERT INTO {table} SELECT * REPLACE ({broken}) FROM {table}")
    source = (clickhouse.url, "--table", table, *ALL)
    assert {each["model"] for each in ask("diversity", *source)["groups"]} == {
        "small",
        "small\ufffd",
    }
    assert ask("audit", *source, "--no-model")["hits"] == 18


def test_names_and_values_are_bound(ask, clickhouse):
    odd = "x' OR 1=1 -- \\ {a:String} %s"
    log = LOG.with_columns(pl.lit("a").alias("it's {odd}"), model=pl.lit(odd))
    source = clickhouse.source(pl.concat([log, log.with_columns(model=pl.lit("other"))]))
    assert ask("diversity", *source, "--model", odd, "--by", "it's {odd}")["requests"] == 10


def test_the_window_prunes_partitions(ask, clickhouse, front):
    days = pl.concat(
        LOG.with_columns(pl.col("timestamp") + timedelta(days=day)) for day in range(20)
    )
    table = clickhouse.table(days, {}, "MergeTree PARTITION BY toDate(timestamp) ORDER BY tuple()")
    with front() as server:
        ask("diversity", server.url, "--table", table, "--since", "2026-03-21", "--lookback", "1d")
        sql, parameters = next(each for each in server.queries if "some_hits" in each[0])
        assert b"Parts: 2/20" in server.query(f"EXPLAIN indexes = 1 {sql}", "TSV", parameters)


def test_what_comes_back_does_not_grow_with_the_table(ask, clickhouse, front, monkeypatch):
    read_by(monkeypatch, "drawn", hits=300)
    table = clickhouse.table(LOG)
    sent = []
    for copies in (100, 3_000):
        varied = "replace(request_body, '.', toString(rowNumberInAllBlocks())) AS request_body"
        varied += ", toString(generateUUIDv4()) AS request_id"
        clickhouse.run(
            f"INSERT INTO {table} SELECT * EXCEPT number REPLACE ({varied}) FROM (SELECT "
            f"* FROM {table} WHERE cache_hit LIMIT 9) AS hits, numbers({copies}) AS more"
        )
        with front() as server:
            assert ask("diversity", server.url, "--table", table, *ALL)["hits"] > 9 * copies
            sent.append(server.bytes_sent)
    assert sent[1] < 1.5 * sent[0]


@pytest.mark.parametrize("ending", [b"", b"Code: 241. DB::Exception: Memory limit exceeded"])
@pytest.mark.parametrize("lost", [8, 300])
def test_a_broken_stream_is_an_error(cli, clickhouse, front, tmp_path, lost, ending):
    table = clickhouse.table(frame_of(repeating_log()))
    with front() as server:
        server.spoil = lambda sql, content: content[:-lost] + ending if "log_0" in sql else content
        cli("pull", server.url, "--table", table, *ALL, "-o", "week.parquet").refused("ClickHouse")
    assert list(tmp_path.iterdir()) == []


def test_pull_gives_the_same_answers_offline(ask, cli, clickhouse):
    assert cli("pull", *clickhouse.source(sample()), "-o", "week.parquet").code == 0
    assert ask("diversity", "week.parquet")["groups"] == ask("diversity", "@sample")["groups"]


def test_errors_name_the_next_step(cli, clickhouse):
    cli("diversity", clickhouse.url, "--table", "nowhere").refused("--table")
    cli("diversity", *clickhouse.source(LOG.drop("model"))).refused("--map model=")
    cli("diversity", "clickhouse://127.0.0.1:9000").refused("8123")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        cli("diversity", f"http://127.0.0.1:{deaf.getsockname()[1]}").refused("refused")


@pytest.mark.parametrize("name", ["census.sql", "keys.sql"])
def test_a_query_runs_as_pasted_into_a_console(clickhouse, name):
    log = frame_of(repeating_log(30))
    table = clickhouse.table(log.with_columns(timestamp=datetime.now(UTC) - timedelta(hours=1)))
    printed = clickhouse.run((QUERIES / name).read_text().replace("request_logs", table))
    assert "small" in str(printed)


def test_an_embedded_database(tmp_path):
    LOG.write_parquet("log.parquet")
    create = (
        "CREATE TABLE request_logs ENGINE = MergeTree ORDER BY tuple() AS SELECT * FROM "
        "file('log.parquet')"
    )
    subprocess.run(
        [sys.executable, "-c", f"import chdb; chdb.connect('db').query({create!r})"], check=True
    )
    run = [sys.executable, "-m", "cachelint", "diversity", f"chdb://{tmp_path}/db", *ALL]
    assert "collapsed" in subprocess.run(run, capture_output=True, text=True, check=True).stdout
