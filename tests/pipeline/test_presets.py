"""Which requests each preset lets meet."""

import json
from datetime import timedelta
from itertools import combinations

import pytest

from cachelint.pipeline import LivePolicy, load_policy
from cachelint.pipeline.gateway_keys import LITELLM_PARAMETERS
from tests.support.logs import Log, chat, completion

SCOPE = {"model": "m", "tenant": "t", "user": "u"}


def key(preset, body, **scope):
    return LivePolicy(load_policy(preset, threshold=0.9)).key(body, SCOPE | scope)


def picture(url):
    parts = [
        {"type": "text", "text": "What is it?"},
        {"type": "image_url", "image_url": {"url": url}},
    ]
    return chat([{"role": "user", "content": parts}])


def turns(*texts):
    roles = ["user", "assistant"] * len(texts)
    return chat([{"role": role, "content": text} for role, text in zip(roles, texts, strict=False)])


TOOL_LOOP = [
    {"role": "user", "content": " Where is it? "},
    {"type": "function_call", "call_id": "c", "name": "find", "arguments": "{}"},
    {"type": "function_call_output", "call_id": "c", "output": "In Leeds."},
]
BODIES = [
    chat("Hi"),
    chat("Another question", "Another system message"),
    chat("Hi", metadata={"trace": "1"}, timeout=5, repetition_penalty=2, seed=None),
    chat("Hi", temperature=1),
    chat("Hi", temperature=1.0),
    chat("Hi", user="ann"),
    chat("Hi", user="bob"),
    chat("Hi", stream=True),
    chat("Hi", safety_identifier="ann"),
    chat("Hi", prompt_cache_key="ann"),
    chat("Hi", cache={"namespace": "shop"}),
    chat("Hi", extra_body={"repetition_penalty": 2}),
    *(chat("Hi", **{name: "x"}) for name in sorted(LITELLM_PARAMETERS - {"extra_body", "system"})),
    chat("Hi") | {"system": "Be brief."},
    chat("Hi") | {"system": "Be long."},
    {"input": "Hi", "instructions": "Be brief."},
    {"input": TOOL_LOOP},
    picture("a.png"),
    picture("b.png"),
    turns("1", "2", "3", "4"),
    turns("1", "2", "3", "4", "5"),
]


@pytest.mark.parametrize(
    ("preset", "kind"), [("litellm", "qdrant-semantic"), ("litellm-exact", "local")]
)
def test_litellm_is_keyed_as_by_its_own_function(preset, kind):
    import litellm
    from litellm.caching.redis_semantic_cache import RedisSemanticCache

    cache = litellm.Cache("local")
    cache.type = kind
    callers = [("t", "k1"), ("t", "k2"), ("other", "k1")] if preset == "litellm" else [("t", "k1")]
    keys = []
    for body in BODIES:
        for team, api_key in callers:
            ours = key(preset, body, tenant=team, api_key_id=api_key)
            assert (ours is not None) == cache.should_use_cache(**body), body
            if ours is None:
                continue
            caller = {"metadata": {"user_api_key": api_key, "user_api_key_team_id": team}}
            keys.append((body, ours.scope_key, cache.get_cache_key(model="m", **body | caller)))
            if preset == "litellm":
                assert ours.text == RedisSemanticCache._get_prompt_from_kwargs(**body)
    for (one, ours, theirs), (other, our_other, their_other) in combinations(keys, 2):
        assert (ours == our_other) == (theirs == their_other), (one, other)


def test_litellm_lets_a_caller_go_around_the_cache():
    assert key("litellm", chat("Hi", cache={"no-cache": True})) is None
    assert key("litellm", chat("Hi", skip_cache=True)) == key("litellm", chat("Hi"))


@pytest.mark.parametrize(
    ("one", "other", "may_meet"),
    [
        (chat("Hi", user="ann"), chat("Hi", user="bob"), False),
        (chat("Hi"), chat("Hi", stream=True), False),
        (chat("Hi"), chat("Hi", repetition_penalty=2), False),
        ({"input": "Hi", "instructions": "A"}, {"input": "Hi", "instructions": "B"}, False),
        (picture("a.png"), picture("b.png"), False),
        (picture("a.png"), picture("a.png"), True),
        (chat("Hi", "A"), chat("Hello", "B", stream=False, metadata={"trace": "1"}), True),
    ],
)
def test_what_bifrost_compares(one, other, may_meet):
    assert (key("bifrost", one).scope_key == key("bifrost", other).scope_key) == may_meet


def test_what_bifrost_embeds():
    assert key("bifrost", turns(" Hi THERE ", None, "Go")).text == "user: hi there\nuser: go"
    assert key("bifrost", {"input": "Hi", "instructions": "Be brief."}).text == "user: hi"
    assert key("bifrost", turns("1", "2", "3", "4")) is None


@pytest.fixture
def hits(ask, write):
    """How many requests of a log a preset serves, by the vectors in the log."""

    def hits(preset, log):
        flags = "--policy", preset, "--embedder", "column:vector", "--no-model"
        return ask("replay", write(log), *flags)["policies"][0]["hits"]

    return hits


@pytest.mark.parametrize(
    ("second", "fields", "is_served"),
    [
        (turns("Hi", "Hello", "When are you open?"), {"vector": "[0.81, 0.58]"}, True),
        (turns("Hi", "Hello", "When are you open?"), {"vector": "[0.79, 0.62]"}, False),
        (turns("Hi", "Hello", "Hours?"), {"after": timedelta(minutes=59)}, True),
        (turns("Hi", "Hello", "Hours?"), {"after": timedelta(minutes=61)}, False),
        (turns("Hi", "Hello", "Hours?"), {"user": "bob"}, False),
        (turns("Hi", "Hello", "Hours?"), {"model": "large"}, False),
        (turns("Hi", "Hello", "Hours?") | {"seed": 1}, {}, False),
        (turns("Hey", "Hello", "Hours?"), {}, False),
        (turns("Hi", "Hello", "Hours?") | {"system": "Be brief."}, {}, False),
    ],
)
def test_semantic_router_compares_all_but_the_last_question(hits, second, fields, is_served):
    log, usual = Log(), {"user": "ann", "vector": "[1, 0]"}
    log.miss(turns("Hi", "Hello", "Hours?"), **usual)
    log.miss(second, **usual | fields)
    assert hits("semantic-router", log) == is_served


@pytest.mark.parametrize(("others", "served"), [(999, 2), (1000, 1)])
def test_semantic_router_evicts_its_oldest_entry_however_often_it_is_hit(hits, others, served):
    log = Log()
    users = ["ann", *(f"user {at}" for at in range(others))]
    for user in [*users[:-1], "ann", users[-1], "ann"]:
        log.miss("Hours?", "From nine.", user=user, vector="[1, 0]")
    assert hits("semantic-router", log) == served


def test_a_hit_that_was_logged_without_its_settings_still_meets_its_origin(ask, tmp_path):
    rows = [
        {"id": "a", "cache_hit": False, "model_parameters": {"temperature": 0, "user": "ann"}},
        {"id": "a_cache_hit1", "cache_hit": True, "model_parameters": {}},
    ]
    usual = {"call_type": "completion", "response_cost": 0, "model": "m", **chat("Hi")}
    usual["response"] = completion("Hello", "a")
    lines = [json.dumps(row | usual | {"startTime": 1.8e9 + at}) for at, row in enumerate(rows)]
    (tmp_path / "log.jsonl").write_text("\n".join(lines))
    result = ask("replay", "log.jsonl", "--policy", "litellm-exact", "--no-model")
    assert result["policies"][0]["agreement_with_log"] == 1


@pytest.mark.parametrize("preset", ["litellm", "litellm-exact", "bifrost"])
def test_live_keys_are_those_of_a_replay(write, preset):
    from cachelint.log.open import open_log
    from cachelint.replay.lookups import cache_keys, replayable, traffic_for

    log, policy = Log(), load_policy(preset, threshold=0.9)
    for body in BODIES:
        log.miss(body, model="m", tenant="t", api_key_id="k")
    traffic = traffic_for(open_log(write(log)), [policy])
    replayed = cache_keys(policy, traffic, replayable(traffic))
    live = [key(preset, body, api_key_id="k") for body in BODIES]
    assert [each and each[:3] for each in replayed] == [each and each[:3] for each in live]
