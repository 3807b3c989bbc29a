"""All the way round: LiteLLM serves a wrong answer, and after the eviction a fresh one."""

import json
import time
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.support.logs import chat
from tests.support.redis_server import redis_server

GOOD = "When does the depot open?"


class App:
    """Calls LiteLLM, which logs to log.jsonl. The model's answers are numbered."""

    def __init__(self, litellm):
        self.litellm = litellm
        self.logged = []
        self._numbers = count(1)

    def log(self, call, *_):
        self.logged.append(json.dumps(call["standard_logging_object"], default=str))

    def ask(self, question, finish_reason="stop"):
        text = f"On {question.rstrip('?.')}, see page {next(self._numbers)} of the guide."
        message = {"role": "assistant", "content": text}
        fresh = self.litellm.ModelResponse(
            choices=[{"message": message, "finish_reason": finish_reason}]
        )
        calls, deadline = len(self.logged), time.monotonic() + 20
        reply = self.litellm.completion("gpt-4o", **chat(question), mock_response=fresh)
        while len(self.logged) == calls:  # It logs in the background.
            assert time.monotonic() < deadline
            time.sleep(0.01)
        Path("log.jsonl").write_text("\n".join(self.logged))
        return reply.choices[0].message.content


@pytest.fixture
def app(monkeypatch):
    import litellm

    app = App(litellm)
    monkeypatch.setattr(litellm, "cache", None)
    monkeypatch.setattr(litellm, "success_callback", [app.log])
    return app


@pytest.fixture(scope="module")
def redis_port(tmp_path_factory):
    with redis_server(tmp_path_factory.mktemp("redis")) as port:
        yield port


@pytest.fixture
def redis_client(redis_port, monkeypatch):
    import redis

    url = f"redis://127.0.0.1:{redis_port}"
    monkeypatch.setenv("REDIS_URL", url)
    with redis.from_url(url) as client:
        client.flushall()
        yield client


@pytest.mark.parametrize("log_has_keys", [True, False])
def test_redis(app, redis_client, redis_port, cli, example, log_has_keys):
    app.litellm.cache = app.litellm.Cache(
        "redis", host="127.0.0.1", port=redis_port, namespace="-a", ttl=3600
    )
    redis_client.set("not-litellms", b"\xff{")
    good, cut_off = app.ask(GOOD), app.ask("List every depot.", finish_reason="length")
    assert (app.ask(GOOD), app.ask("List every depot.")) == (good, cut_off)
    if not log_has_keys:
        Path("log.jsonl").write_text(
            Path("log.jsonl").read_text().replace('"cache_key"', '"other"')
        )

    assert cli("audit", "log.jsonl", "--no-model", "--entries", "entries.csv").code == 0
    assert example("litellm_redis.py", "entries.csv").count("would delete") == 1
    assert redis_client.dbsize() == 3
    assert example("litellm_redis.py", "entries.csv", "--delete").count("deleted") == 1

    fresh = app.ask("List every depot.")
    assert fresh != cut_off
    assert app.ask(GOOD) == good
    # The fresh answer has the old one's key, and the same list must spare it.
    assert "1 of them not found" in example("litellm_redis.py", "entries.csv", "--delete")
    assert app.ask("List every depot.") == fresh


def test_redis_semantic_entries_that_share_a_key(app, redis_client, example):
    """Searching needs a module that these servers lack, so the hashes are put there directly."""
    cache = app.litellm.Cache("local")
    for name in ("wrong", "good"):
        _, value, _ = cache._add_cache_logic(app.litellm.ModelResponse(id=name), **chat(name))
        fields = {"response": str(value), "litellm_cache_key": "shared", "prompt_vector": b"\xff"}
        redis_client.hset(f"litellm_semantic_cache_index:{name}", mapping=fields)
    response = {"id": "resp_1", "output": [{"id": "item"}]}
    _, value, _ = cache._add_cache_logic(json.dumps(response), input="Hi")
    redis_client.hset("litellm_semantic_cache_index:response", "response", str(value))
    Path("entries.csv").write_text(
        "\ufeffentry,cache_key,evict,last_seen\r\nwrong,shared,TRUE,\r\ngood,shared,FALSE,\r\n"
        "item,,TRUE,\r\n"
    )
    example("litellm_redis.py", "entries.csv", "--delete")
    assert redis_client.keys() == [b"litellm_semantic_cache_index:good"]


class LocalQdrant:
    """Hands LiteLLM's HTTP calls to Qdrant's local mode, which one client may hold at a time."""

    def __init__(self, folder):
        self._folder = folder

    def _call(self, method, *arguments, **more):
        from qdrant_client import QdrantClient

        client = QdrantClient(path=self._folder)
        try:
            return getattr(client, method)("answers", *arguments, **more)
        finally:
            client.close()

    def get(self, url, **_):
        return _reply({"exists": self._call("collection_exists")})

    def put(self, url, json, **_):
        from qdrant_client.models import PointStruct, VectorParams

        if url.endswith("/points"):
            self._call("upsert", [PointStruct(**point) for point in json["points"]])
        elif "vectors" in json:
            self._call("create_collection", VectorParams(**json["vectors"]))
        return _reply(True)

    def post(self, url, json, **_):
        from qdrant_client.models import Filter

        found = self._call(
            "query_points", json["vector"], query_filter=Filter(**json["filter"]), limit=1
        )
        return _reply([point.model_dump() for point in found.points])


def _reply(result):
    return SimpleNamespace(status_code=200, json=lambda: {"result": result})


def test_qdrant(app, embed, cli, example, monkeypatch):
    from litellm.llms.custom_httpx import http_handler

    with monkeypatch.context() as patch:
        patch.setattr(http_handler, "get_httpx_client", lambda: LocalQdrant("qdrant"))
        cache = app.litellm.cache = app.litellm.Cache(
            "qdrant-semantic",
            qdrant_api_base="local",
            qdrant_collection_name="answers",
            qdrant_semantic_cache_vector_size=len(embed("")),
            similarity_threshold=0.8,
        )
    cache.cache._get_embedding = lambda text, **_: {"data": [{"embedding": embed(text).tolist()}]}
    good, first = app.ask(GOOD), app.ask("Where is my order 1054?")
    assert (app.ask(GOOD), app.ask("Where is my order 1055?")) == (good, first)

    assert cli("audit", "log.jsonl", "--no-model", "--entries", "entries.csv").code == 0
    arguments = "entries.csv", "--path", "qdrant", "--collection", "answers"
    assert example("litellm_qdrant.py", *arguments).count("would delete") == 1
    assert app.ask("Where is my order 1055?") == first
    example("litellm_qdrant.py", *arguments, "--delete")

    assert app.ask("Where is my order 1055?").startswith("On Where is my order 1055")
    assert app.ask(GOOD) == good
