import random
from datetime import timedelta
from pathlib import Path

import pytest
import yaml

from cachelint.pipeline import load_policy
from tests.support.logs import SMALL, faq

SEMANTIC = {"type": "redis-semantic", "similarity_threshold": 0.9}


def config(params, name="config.yaml", cache=True, **sections):
    settings = {"litellm_settings": {"cache": cache, "cache_params": params}}
    Path(name).write_text(yaml.safe_dump(settings | sections))
    return name


def test_a_semantic_cache(monkeypatch):
    monkeypatch.setenv("THRESHOLD", "0.85")
    params = SEMANTIC | {
        "similarity_threshold": "os.environ/THRESHOLD",
        "password": "os.environ/NOT_SET",
        "redis_semantic_cache_embedding_model": "emb",
        "semantic_cache_scope": "end_user",
        "max_messages": None,
        "ttl": 120,
    }
    models = [{"model_name": "emb", "litellm_params": {"model": "openai/small"}}]
    policy = load_policy(config(params, model_list=models))
    assert (policy.match, policy.threshold, policy.messages.most) == ("litellm", 0.85, 0)
    assert (policy.stands_in_for, policy.ttl) == ("openai/small", timedelta(minutes=2))
    assert "user" in policy.scope


@pytest.mark.parametrize(
    ("params", "match", "seconds"),
    [
        (None, "litellm-exact", 60),
        ({"type": "local"}, "litellm-exact", 600),
        ({"ttl": 5, "default_in_redis_ttl": 7}, "litellm-exact", 7),
        (SEMANTIC, "litellm", None),
        (SEMANTIC | {"type": "qdrant-semantic", "ttl": 5}, "litellm", None),
    ],
)
def test_each_kind_of_cache_expires_as_in_litellm(params, match, seconds):
    policy = load_policy(config(params))
    assert (policy.match, policy.ttl and policy.ttl.total_seconds()) == (match, seconds)


def test_a_cache_that_is_off():
    assert not load_policy(config(SEMANTIC, cache=False)).cache
    assert not load_policy(config(SEMANTIC | {"supported_call_types": ["aembedding"]})).cache


def test_an_included_file_wins():
    config(SEMANTIC | {"similarity_threshold": 0.7}, "cache.yml", include=["config.yaml"])
    assert load_policy(config(SEMANTIC, include=["cache.yml"])).threshold == 0.7


@pytest.mark.parametrize(
    ("params", "sections", "words"),
    [
        ({"type": "redis-semantic"}, {}, "similarity_threshold"),
        (SEMANTIC | {"similarity_threshold": 90}, {}, "from 0 to 1"),
        (SEMANTIC | {"similarity_threshold": "os.environ/NOT_SET"}, {}, "$NOT_SET"),
        ({"type": "redis-semantik"}, {}, "one of redis"),
        ({"ttl": "soon"}, {}, "a number"),
        (["ttl"], {}, "a mapping"),
        ({}, {"include": ["gone.yaml"]}, "Cannot read gone.yaml"),
        ({}, {"router_settings": {"caching_groups": [["a", "b"]]}}, "caching_groups"),
    ],
)
def test_a_bad_config_is_refused(cli, params, sections, words):
    cli("gate", "--golden", "@starter", "--policy", config(params, **sections)).refused(words)


@pytest.mark.parametrize(
    ("text", "words"),
    [("litellm_settings:\n  password: hunter2: x", "line 2"), ("jobs: {}", "not a LiteLLM config")],
)
def test_an_error_quotes_nothing_from_the_file(cli, text, words):
    Path("config.yaml").write_text(text)
    result = cli("gate", "--golden", "@starter", "--policy", "config.yaml")
    result.refused(words)
    assert "hunter2" not in result.text


@pytest.mark.parametrize(
    ("change", "code"),
    [
        ({}, 0),
        ({"similarity_threshold": 0.3}, 1),
        ({"redis_semantic_cache_embedding_model": "another"}, 3),
    ],
)
def test_the_gate_judges_a_change_to_the_config(cli, write, change, code):
    log, keys = faq(random.Random(0), 200)
    configs = "--policy", config(SEMANTIC | change), "--against", config(SEMANTIC, "old.yaml")
    labels = "--labels", write(keys, "labels.parquet")
    result = cli("gate", write(log), *labels, *configs, *SMALL, "--no-model")
    assert result.code == code, result.text
