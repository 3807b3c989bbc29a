"""Logs in SQLite: Bifrost's table, and the file that GPTCache itself writes."""

import sqlite3
from contextlib import closing
from datetime import timedelta, timezone
from pathlib import Path

import numpy as np
import pytest
from gptcache import Cache
from gptcache.adapter.adapter import adapt
from gptcache.manager import CacheBase, VectorBase, get_data_manager
from gptcache.processor.pre import get_prompt
from gptcache.similarity_evaluation.distance import SearchDistanceEvaluation

from cachelint.log.loading import load_traffic
from cachelint.log.open import open_log
from tests.support import gateways
from tests.support.logs import sample
from tests.support.outcome import outcome
from tests.support.postgres import PASSWORD

LOG = sample().sort("timestamp")


def execute(path, statement, rows=((),)):
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.executemany(statement, rows)


@pytest.fixture
def bifrost():
    """Its times are texts in the gateway's own zone."""
    records = gateways.rewritten(LOG, gateways.bifrost)
    Path("export.jsonl").write_text(gateways.as_lines(records))
    zone = timezone(timedelta(hours=-7))
    table = gateways.as_table(
        each | {"timestamp": str(each["timestamp"].astimezone(zone))} for each in records
    )
    execute("logs #1.db", f"CREATE TABLE logs ({', '.join(table.columns)})")
    execute("logs #1.db", "CREATE TABLE migrations (id)")
    marks = ", ".join("?" * table.width)
    execute("logs #1.db", f"INSERT INTO logs VALUES ({marks})", table.rows())
    return Path("logs #1.db")


def test_the_table_gives_what_its_export_does_and_is_left_as_it_was(bifrost):
    before = bifrost.read_bytes()
    assert outcome(bifrost) == outcome(f"sqlite:///{bifrost}") == outcome("export.jsonl")
    assert bifrost.read_bytes() == before


def test_only_the_window_is_copied(bifrost):
    since, until = (LOG["timestamp"][at].isoformat() for at in (100, 120))
    source = open_log(bifrost, since=since, until=until, lookback="1s")
    assert source.size().requests == 20
    assert source.rows.scan.collect().height < 25


def test_a_bad_time_and_bad_bytes_cost_only_their_rows(ask, bifrost):
    execute(bifrost, "UPDATE logs SET timestamp = 'soon' WHERE rowid = 5")
    execute(bifrost, "UPDATE logs SET input_history = CAST(x'61ff62' AS TEXT) WHERE rowid = 6")
    result = ask("diversity", bifrost, "--since", "2000-01-01", "--by", "provider")
    assert (result["requests"], result["unreadable_rows"]) == (len(LOG) - 1, 1)


def test_refusals(cli, bifrost):
    cli("pull", bifrost, "--output", bifrost).refused(bifrost.name)
    cli("audit", "-", stdin=bifrost.read_bytes()).refused("is an SQLite database")
    cli("audit", "sqlite:///none.db").refused("does not exist")
    assert not Path("none.db").exists()
    Path("cut.db").write_bytes(bifrost.read_bytes()[:20_000])
    cli("audit", "cut.db").refused("Cannot read cut.db")
    execute(bifrost, "ALTER TABLE logs RENAME TO calls")
    cli("audit", bifrost).refused("--table", "calls")


class App:
    """GPTCache, with an embedder that sees only a question's first word."""

    def __init__(self, store):
        self.cache = Cache()
        self.cache.init(
            pre_embedding_func=get_prompt,
            embedding_func=lambda text, **_: np.eye(26, dtype="float32")[ord(text[0]) - ord("A")],
            data_manager=get_data_manager(store, VectorBase("faiss", dimension=26)),
            similarity_evaluation=SearchDistanceEvaluation(),
        )
        # GPTCache saves the index at exit, into whatever folder the process is then in.
        self.cache.data_manager.close = lambda: None

    def ask(self, *questions):
        def keep(answer, save, *_, **__):
            save(answer)
            return answer

        for question in questions:
            adapt(
                lambda prompt: f"Your answer to this: {prompt}",
                lambda cached: cached,
                keep,
                prompt=question,
                cache_obj=self.cache,
            )


@pytest.fixture(params=["sqlite", "postgresql"])
def gptcache(request, tmp_path):
    """The app, and the arguments that name its store. Its clock has no zone."""
    if request.param == "sqlite":
        path = tmp_path / "gptcache.db"
        return App(CacheBase("sqlite", sql_url=f"sqlite:///{path}")), path
    from sqlalchemy import make_url

    server = request.getfixturevalue("postgres")
    url = server.url(server.new_database())
    own = make_url(url).set(drivername="postgresql+psycopg", password=PASSWORD)
    own = own.update_query_dict({"options": "-c datestyle=ISO"})
    return App(CacheBase("postgresql", sql_url=own.render_as_string(hide_password=False))), url


def test_gptcaches_own_store(gptcache):
    app, store = gptcache
    app.ask("Where is order 12?", "How do I pay?", "How do I pay?", "Where is order 97?")
    assert outcome(store)["verdicts"] == ["correct", "wrong"]
    rows = load_traffic(open_log(store, since="2000-01-01")).rows
    assert rows.filter("cache_hit")["cache_key"].to_list() == ["2", "1"]


def test_a_deleted_question_is_still_an_origin_and_its_id_is_no_key(gptcache):
    app, store = gptcache
    app.ask("Where is order 12?", "Where is order 97?")
    app.cache.data_manager.s.mark_deleted([1])
    app.cache.data_manager.s.clear_deleted_data()
    app.cache.data_manager.v.delete([1])
    app.ask("How do I pay?", "How do I pay?")
    assert outcome(store)["verdicts"] == ["wrong", "correct"]
    rows = load_traffic(open_log(store, since="2000-01-01")).rows
    assert rows.filter("cache_hit")["cache_key"].is_null().to_list() == [True, False]
