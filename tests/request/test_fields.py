"""Only what docs/requests.md calls harmless leaves a request's key as it was."""

import json
import random
import re
from copy import deepcopy
from pathlib import Path

import pytest

from cachelint.request.parse import parse_request
from cachelint.request.settings import DEFAULTS, HARMLESS_FIELDS, PROMPT_CACHE_HINTS
from tests.support.logs import chat

CODE = 'What prints?\nfor i in range(3):\n    x = {"b": i, "a": "p  q"}\n\tprint(x) # Done'
LOOKUP = {"account": 123456789012345678901, "user": "ann", "filter": {}, "tags": []}
SCHEMA = {"type": "object", "properties": {"user": {"type": "string"}, "metadata": {}}}
BODIES = [
    {
        "messages": [
            {"role": "system", "content": "Be brief."},
            {"role": "user", "name": "ann", "content": CODE},
            {"role": "assistant", "tool_calls": [{"function": {"name": "f", "arguments": "[1]"}}]},
        ],
        "tools": [{"type": "function", "function": {"name": "f", "parameters": SCHEMA}}],
        "web_search_options": {},
        "seed": 7,
    },
    {
        "system": [{"type": "text", "text": CODE}],
        "messages": [
            {"role": "assistant", "content": [{"type": "tool_use", "name": "f", "input": LOOKUP}]},
            {"role": "user", "content": [{"type": "image", "source": {"data": "QUJD"}}]},
        ],
    },
    {"contents": [{"parts": [{"text": CODE}]}], "generationConfig": {"topK": 3, "user": "ann"}},
    {"input": {"system": "Be brief.", "user": CODE, "store": "Leeds"}},
    {"input": "Sum it up.", "prompt": {"id": "p1", "variables": LOOKUP}},
]
NEW_NAMES = sorted(HARMLESS_FIELDS - PROMPT_CACHE_HINTS)


def key(body):
    request = parse_request(json.dumps(body))
    return request and request.key


def places(value, path=()):
    yield path, value
    if isinstance(value, dict | list):
        for name in value if isinstance(value, dict) else range(len(value)):
            yield from places(value[name], (*path, name))


def changed_text(text, rng):
    at = rng.randrange(1, len(text)) if len(text) > 1 else 1
    edits = [text + rng.choice("?.!x"), text.swapcase()]
    if len(text) > 1 and not text.startswith("["):
        edits += [text[:at] + mark + text[at:] for mark in ("\n", "\t", "\x1f", "\u00a0")]
    for old, new in (("\n    ", "\n  "), ("\n", " "), ("\t", " "), ("p  q", "p q")):
        edits.append(text.replace(old, new))
    return rng.choice([edit for edit in edits if edit != text])


def changed(body, rng):
    """With one change, anywhere, that is not on the harmless list."""
    body = deepcopy(body)
    path, value = rng.choice(list(places(body)))
    if isinstance(value, dict):
        name = rng.choice([name for name in NEW_NAMES if name not in value]) if path else "novel"
        value[name] = rng.choice(["x", {}, [], "", 0, False])
    elif isinstance(value, list):
        value.append("more")
    else:
        holder = dict(places(body))[path[:-1]]
        holder[path[-1]] = changed_text(value, rng) if isinstance(value, str) else value + 1
    return body


@pytest.mark.parametrize("body", BODIES)
def test_a_change_outside_the_harmless_list_never_leaves_the_key_equal(body):
    rng = random.Random(0)
    for _ in range(600):
        other = changed(body, rng)
        assert key(other) != key(body), other


@pytest.mark.parametrize(
    "fields",
    [
        dict.fromkeys(HARMLESS_FIELDS, "x"),
        DEFAULTS,
        {"temperature": 1.0, "seed": None, "tools": [], "system": "", "generationConfig": {}},
    ],
)
def test_harmless_fields_leave_it_equal(fields):
    assert key(chat("Why?") | fields) == key(chat("Why?"))


def test_the_docs_list_every_harmless_field():
    page = (Path(__file__).parents[2] / "docs/requests.md").read_text()
    assert HARMLESS_FIELDS | DEFAULTS.keys() <= set(re.findall(r"`(\w+)", page))


def test_geminis_two_spellings_are_one():
    camel = {"generationConfig": {"topK": 3, "responseMimeType": "text/plain"}}
    snake = {"generation_config": {"top_k": 3, "response_mime_type": "text/plain"}}
    assert key(chat("Why?") | camel) == key(chat("Why?") | snake)


def test_guarded_text_is_text():
    guarded = {"role": "user", "content": [{"guardContent": {"text": {"text": "Why? "}}}]}
    assert key(chat([guarded])) == key(chat("Why?"))


def test_a_stored_prompts_variables_are_the_question():
    request = parse_request(json.dumps({"prompt": {"id": "p1", "variables": {"q": "Why?"}}}))
    assert (request.system_text, request.question) == ('{"id":"p1"}', '{"q":"Why?"}')


def test_a_picture_keeps_its_place_in_the_text():
    def around(before, after):
        picture = {"type": "image_url", "image_url": {"url": "a.png"}}
        return key(chat([{"role": "user", "content": [before, picture, after]}]))

    assert around("Old:", "New:\nWhy?") != around("Old:\nNew:", "Why?")
