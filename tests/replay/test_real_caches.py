"""The presets, beside the packages that they imitate."""

import json
import random

import pytest

from benchmarks.baselines.gptcache_replay import hits_of
from cachelint.judge.judge import Judge
from cachelint.judge.settings import AuditSettings
from cachelint.log.loading import load_traffic
from cachelint.log.open import open_log
from cachelint.models.models import Models
from cachelint.pipeline import LivePolicy, load_policy
from cachelint.replay.replay import serve
from tests.support.logs import SMALL_MODEL, chat, faq


@pytest.mark.parametrize(("threshold", "capacity"), [(0.8, 1000), (0.97, 1000), (0.97, 20)])
def test_gptcache_makes_the_same_decisions(write, tmp_path, threshold, capacity):
    log, _ = faq(random.Random(2), 150)
    models = Models()
    settings = {"threshold": threshold, "capacity": capacity, "evict_at_once": capacity // 5}
    judge = Judge(load_traffic(open_log(write(log))), AuditSettings(use_model=False), models)
    ours = serve(load_policy("gptcache", SMALL_MODEL, settings=settings), judge).requests["served"]
    embed = models.embedder(SMALL_MODEL).embed
    bodies = [json.loads(row["request_body"]) for row in log]
    assert ours.to_list() == hits_of(
        bodies, lambda text: embed([text])[0], threshold, capacity, tmp_path
    )
    assert 0 < ours.sum() < len(log)


@pytest.mark.parametrize(
    "body",
    [
        chat(" Two  spaces\n", "Be brief."),
        chat(
            [
                {"role": "user", "content": "Hi"},
                {"role": "assistant", "content": None},
                {"role": "tool", "content": "7"},
            ]
        ),
        chat(
            [
                {
                    "role": "user",
                    "content": [
                        {"type": "text", "text": "a"},
                        {"type": "image_url", "image_url": {"url": "x"}},
                        {"type": "text", "text": "b"},
                    ],
                }
            ]
        ),
    ],
)
def test_litellm_embeds_the_same_text(body):
    from litellm.caching.redis_semantic_cache import RedisSemanticCache

    theirs = RedisSemanticCache._get_prompt_from_kwargs(**body)
    assert (
        LivePolicy(load_policy("litellm", threshold=0.9))
        .key(body, {"model": "m", "tenant": "t"})
        .text
        == theirs
    )
