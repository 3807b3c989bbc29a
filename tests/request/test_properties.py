import json
import random

from hypothesis import assume, given
from hypothesis import strategies as st

from cachelint.request.parse import parse_answer, parse_request
from cachelint.request.settings import HARMLESS_FIELDS
from cachelint.templates.learning import learn_templates
from tests.support.logs import UNRELATED, chat

# The names that the readers look for, so that random JSON gets deep into them.
NAMES = st.sampled_from(
    [
        "messages",
        "role",
        "content",
        "contents",
        "parts",
        "text",
        "type",
        "input",
        "prompt",
        "system",
        "choices",
        "message",
        "delta",
        "candidates",
        "output",
        "tool_calls",
        "function",
        "arguments",
        "id",
        "error",
        "usage",
        "finish_reason",
        "index",
        "response",
        "user",
        "assistant",
        "tool_use",
        "tool_result",
        "function_call",
        "stop",
        "config",
        "status",
        "object",
        "response.completed",
        "contentBlockDelta",
        "messageStart",
        "thought",
        "refusal",
        "instructions",
    ]
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8) | NAMES,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(NAMES, inner, max_size=4),
    max_leaves=14,
)
WORDS = st.lists(
    st.sampled_from(["a", "B", "b", "-1", "1", "1.5", "15", "x_y", "x-y", "não", ":", "猫"]),
    min_size=1,
    max_size=4,
).map(" ".join)


def shuffled(value, rng):
    if isinstance(value, dict):
        return {name: shuffled(value[name], rng) for name in rng.sample(list(value), len(value))}
    return [shuffled(item, rng) for item in value] if isinstance(value, list) else value


@given(
    VALUES,
    st.sampled_from(["{}", "data: {}\n\n", "[{}]", '{{"messages": [{}]}}', '{{"choices": [{}]}}']),
    st.integers(0, 3),
)
def test_no_body_crashes_the_parser(value, frame, cut):
    body = frame.format(json.dumps(value))
    body = body[: len(body) - cut]
    request, answer = parse_request(body, body, body, body), parse_answer(body)
    assert request is None or request.key == parse_request(body, body, body, body).key
    assert answer is None or isinstance(answer.key, int)


@given(
    st.dictionaries(NAMES, VALUES, max_size=3),
    st.dictionaries(NAMES, WORDS, min_size=1),
    st.integers(),
)
def test_key_order_changes_nothing(settings, job, seed):
    assume("NaN" not in json.dumps(settings) and "Infinity" not in json.dumps(settings))

    def key(rng):
        body = settings | chat(json.dumps(shuffled(job, rng)))
        return parse_request(json.dumps(shuffled(body, rng))).key

    assert key(random.Random(seed)) == key(random.Random(0))


def templated(kind, text, category, system, history, settings):
    question = {
        "json": json.dumps({"target": category, "tone": "plain", "segments": [{"text": text}]}),
        "prose": (
            f"Read the ticket below, and file it under one label only. Queue: {category}. "
            f"Ticket: {text}"
        ),
        "bare": f"{category} | {text}",
    }[kind]
    turns = [{"role": "assistant", "content": history}] * bool(history)
    body = chat([*turns, {"role": "user", "content": question}], system, **settings)
    return parse_request(json.dumps(body))


PARTS = {
    "kind": st.sampled_from(["json", "prose", "bare"]),
    "text": WORDS,
    "category": WORDS,
    "system": st.just("Be brief.") | WORDS,
    "history": st.just("") | WORDS,
    "settings": st.dictionaries(
        st.sampled_from(["seed", "tools", "max_tokens", "odd"]), st.integers(2, 4)
    ),
}
TEMPLATES = learn_templates(
    templated(kind, text, "es", "Be brief.", "", {})
    for kind in ("json", "prose", "bare")
    for text in UNRELATED
)


def split(request):
    extraction = TEMPLATES.extract(request)
    return extraction.context, extraction.fingerprint


@given(st.fixed_dictionaries(PARTS), st.sampled_from(list(PARTS)), st.data())
def test_different_requests_never_share_context_and_fingerprint(parts, name, data):
    other = data.draw(PARTS[name].filter(lambda value: value != parts[name]))
    assert split(templated(**parts)) != split(templated(**parts | {name: other}))


@given(st.fixed_dictionaries(PARTS), st.sampled_from(sorted(HARMLESS_FIELDS)), WORDS)
def test_a_harmless_field_changes_neither(parts, name, value):
    assert split(templated(**parts)) == split(
        templated(**parts | {"settings": parts["settings"] | {name: value}})
    )
