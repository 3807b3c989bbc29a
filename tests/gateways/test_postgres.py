"""A log in a real PostgreSQL server."""

from pathlib import Path

import polars as pl
import pytest
import trustme

from cachelint.log.loading import load_traffic
from cachelint.log.open import open_log
from tests.support import gateways
from tests.support.logs import frame_of, repeating_log, sample
from tests.support.outcome import outcome
from tests.support.postgres import PASSWORD, SPEND_LOGS, insert

LOG = sample().sort("timestamp").with_columns(pl.col("timestamp").dt.truncate("1ms"))
ROWS = [
    row
    | {
        "litellm_call_id": f"call-{at}",
        "requester_ip_address": f"10.0.0.{at % 2}",
        "end_user": "ann",
    }
    for at, row in enumerate(gateways.rewritten(LOG, gateways.litellm_spend_logs))
]
ALL = ["--since", "2000-01-01"]


@pytest.fixture(scope="module")
def spend_logs(postgres_server):
    """Its URL names a user who may read the table, and no more."""
    database = postgres_server.new_database()
    with postgres_server.connect(database) as connection:
        connection.execute(SPEND_LOGS)
        connection.execute('CREATE TABLE "LiteLLM_UserTable" (user_id text)')
        insert(connection, '"LiteLLM_SpendLogs"', ROWS)
        connection.execute(f"CREATE USER reader PASSWORD '{PASSWORD}'")
        connection.execute('GRANT SELECT ON "LiteLLM_SpendLogs" TO reader')
    return postgres_server.url(database, "reader")


@pytest.fixture
def url(spend_logs, postgres):
    return spend_logs


@pytest.fixture
def export():
    Path("export.jsonl").write_text(gateways.as_lines(ROWS))
    return "export.jsonl"


@pytest.fixture
def database(postgres):
    """An empty one's URL, and a connection to it."""
    name = postgres.new_database()
    with postgres.connect(name) as connection:
        yield postgres.url(name), connection


def test_the_table_gives_what_its_export_does(url, export):
    found = outcome(url)
    assert found == outcome(export)
    assert {"correct", "wrong"} <= set(found["verdicts"])


@pytest.mark.parametrize(
    ("command", "key"),
    [
        ("collapse", "entries"),
        ("diversity --by requester_ip_address", "groups"),
        ("gate --policy exact", "checks"),
        ("pull --output copy.parquet --keep litellm_call_id", "possible_origins"),
    ],
)
def test_commands_agree_with_the_export_in_a_window(ask, url, export, command, key):
    middle, late = (LOG["timestamp"][len(LOG) * share // 4].isoformat() for share in (2, 3))
    window = ["--since", middle, "--until", late, "--lookback", "1h"]
    live, exported = (ask(*command.split(), each, *window) for each in (url, export))
    assert live[key]
    assert (live[key], live["requests"]) == (exported[key], exported["requests"])


def test_explain_finds_a_hit_by_an_id_in_any_column(ask, url):
    hit = next(row for row in ROWS if row["cache_hit"] == "True")
    result = ask("explain", url, hit["litellm_call_id"], *ALL, "--no-model")
    assert result["request_id"] == hit["request_id"]


def test_the_server_picks_the_window_and_the_columns(url, postgres):
    since = LOG["timestamp"][-20]
    before = len(postgres.log())
    source = open_log(url, since=since.isoformat(), lookback="1s")
    assert len(load_traffic(source).rows) == source.rows.scan.collect().height == 20
    asked = postgres.log()[before:]
    assert asked.count("DECLARE") == 1
    assert "requester_ip_address" not in asked
    assert asked.partition("DECLARE")[0].rpartition("BEGIN")[2].startswith(" READ ONLY")


def test_an_empty_window_says_when_the_log_runs(cli, url):
    first = f"{LOG['timestamp'].min():%Y-%m-%d %H:%M:%S}"
    cli("diversity", url, "--since", "2090-01-01").refused(first, code=3)


def test_the_url_and_the_password_may_be_litellms_own(ask, url, monkeypatch):
    monkeypatch.delenv("CACHELINT_POSTGRES_PASSWORD")
    monkeypatch.setenv("PGPASSWORD", PASSWORD)
    prisma = url.replace("postgresql:", "postgres:") + "?schema=public&connection_limit=10"
    assert ask("inspect", prisma, *ALL)["requests"] == len(ROWS)


def test_types_of_a_table_of_ones_own(database, write):
    url, connection = database
    connection.execute('CREATE SCHEMA "My App"')
    connection.execute(
        'CREATE TABLE "My App"."calls; --" (request_id text, "timestamp" timestamptz, model text, '
        "cache_hit boolean, request_body json, response_body bytea, source_ids text[], "
        "cost_usd numeric, place point)"
    )
    rows = frame_of(repeating_log(3)).with_columns(source_ids=["a b", "c"], cost_usd=0.25)
    names = ["request_id", "timestamp", "model", "cache_hit", "request_body", "response_body"]
    names += ["source_ids", "cost_usd"]
    for row in rows.select(names).with_columns(pl.col("response_body").cast(pl.Binary)).rows():
        connection.execute(
            f'INSERT INTO "My App"."calls; --" VALUES ({", ".join(["%s"] * 8)})', row
        )
    rows.select(names).write_parquet("log.parquet")
    live = load_traffic(open_log(url, table="My App.calls; --", since="2000-01-01"))
    assert live.rows.equals(load_traffic(open_log("log.parquet")).rows)


def test_a_slow_query_is_stopped(cli, database):
    url, connection = database
    connection.execute(
        "CREATE VIEW request_logs AS SELECT now() AS timestamp, 'm' AS model, true AS cache_hit, "
        "pg_sleep(60)::text AS response_hash, 'r' AS request_hash"
    )
    cli("diversity", url, "--timeout", "1s").refused("--timeout")


def test_a_stream_that_breaks_is_no_shorter_log(cli, database):
    url, connection = database
    connection.execute(
        "CREATE VIEW request_logs AS SELECT n AS request_id, now() AS timestamp, 'm' AS model, "
        "true AS cache_hit, 1 / (2500 - n) AS response_hash FROM generate_series(1, 3000) AS n"
    )
    cli("diversity", url).refused("Cannot read")


def test_refusals_name_the_cause_and_never_the_password(cli, url, postgres, monkeypatch):
    cli("audit", url, "--table", "nothing").refused('"nothing"', "LiteLLM_SpendLogs")
    trustme.CA().cert_pem.write_to_path("ca.pem")
    cli("audit", url, "--ca-cert", "ca.pem").refused("SSL")
    cli("audit", url, "other.jsonl").refused("only source")
    cli("audit", url.rpartition("/")[0] + "/postgres").refused("no tables")
    monkeypatch.setenv("CACHELINT_POSTGRES_PASSWORD", "hunter2")
    for written in ("reader@", "reader:hunter2@", "reader:a@hunter2@", "reader:a@b/hunter2@"):
        result = cli("audit", url.replace("reader@", written))
        result.refused("CACHELINT_POSTGRES_PASSWORD")
        assert "hunter2" not in result.text
