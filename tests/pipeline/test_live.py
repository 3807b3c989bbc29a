import asyncio
import json
import random

import pytest

from cachelint.errors import InputError
from cachelint.judge.judge import Judge
from cachelint.judge.settings import AuditSettings
from cachelint.log.loading import load_traffic
from cachelint.log.open import open_log
from cachelint.models.models import Models
from cachelint.pipeline import LivePolicy, load_policy
from cachelint.replay.replay import serve
from tests.support.logs import SMALL, chat, faq


@pytest.fixture
def tuned(cli, write):
    log, keys = faq(random.Random(0), 700)
    labels = write(keys, "labels.parquet")
    budget = "--max-false-positive-rate", "3%"
    assert cli("tune", write(log), "--labels", labels, *budget, *SMALL).code == 0
    return "policy.toml"


@pytest.fixture
def litellm_with(monkeypatch):
    import litellm

    from docs.examples.litellm_cache import PolicyCache

    def install(policy):
        monkeypatch.setattr(litellm, "cache", PolicyCache(policy))
        return litellm

    return install


def test_litellm_serves_what_a_replay_serves(tuned, write, litellm_with):
    log, _ = faq(random.Random(5), 80)
    judge = Judge(load_traffic(open_log(write(log))), AuditSettings(use_model=False), Models())
    replayed = serve(load_policy(tuned), judge).requests
    litellm = litellm_with(tuned)
    answered_by = [
        litellm.completion("gpt-4o", **json.loads(row["request_body"]), mock_response=f"#{at}")
        .choices[0]
        .message.content
        for at, row in enumerate(log)
    ]
    assert answered_by == [f"#{at}" for at in replayed["origin"].fill_null(replayed["row"])]
    assert len({row["request_body"] for row in log}) > len(set(answered_by)) > 1


def test_litellm_keeps_tenants_and_settings_apart(litellm_with):
    litellm = litellm_with("fingerprint")

    async def answer(text, tenant, **settings):
        reply = await litellm.acompletion(
            "gpt-4o", **chat("Hi", **settings), metadata={"tenant": tenant}, mock_response=text
        )
        while not litellm.cache.entries:  # LiteLLM stores in the background.
            await asyncio.sleep(0.01)
        return reply.choices[0].message.content

    async def answers():
        calls = [("one", "a", {}), ("two", "a", {}), ("three", "b", {}), ("four", "a", {"seed": 1})]
        return [await answer(text, tenant, **settings) for text, tenant, settings in calls]

    assert asyncio.run(asyncio.wait_for(answers(), 20)) == ["one", "one", "three", "four"]


def test_an_unseen_template_is_served_only_on_its_fingerprint(tuned):
    policy = LivePolicy(load_policy(tuned))
    first, again, other = (
        policy.key(chat(f"{'Shared instructions. ' * 60}{text}", "New bot."), {"model": "small"})
        for text in ("One.", "One.", "Two.")
    )
    assert (policy.serves(again, first, 1.0), policy.serves(other, first, 1.0)) == (True, False)
    with pytest.raises(InputError, match="model"):
        policy.key(chat("Hi"), {})
