"""Endpoints as they behave, on servers of this machine."""

import base64
import json
import os
import socket

import pytest

from cachelint.common.progress import silent
from cachelint.errors import InputError
from cachelint.models.llm import LanguageModel
from cachelint.models.refusals import server_reason
from cachelint.models.remote_embedder import RemoteEmbedder
from cachelint.models.store import Store
from tests.support.endpoint import Endpoint
from tests.support.logs import Log

TOO_LONG = "This model's maximum context length is 8192 tokens"
PROMPT = "Is the length of this Gonzalez divorce settlement final? 我的病历 in the model's file"


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    for name in list(os.environ):
        if name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    waits = []
    monkeypatch.setattr("time.sleep", waits.append)
    return waits


def embedder(url, store=None):
    return RemoteEmbedder("m", url, store or Store(None), silent)


def judge(url):
    return LanguageModel(url, "m", Store(None))


def refusing(word, status=400, message=TOO_LONG):
    return lambda body: word in json.dumps(body) and (status, {"error": {"message": message}})


@pytest.mark.parametrize("status", [400, 413, 422, 500])
def test_a_text_that_is_too_long_costs_only_itself(endpoint, caplog, status):
    endpoint.objection = refusing("endless", status)
    texts = [f"text {number}" for number in range(40)]
    texts[0], texts[20] = "endless one", "endless two"
    vectors = embedder(endpoint.url).embed(texts)
    assert [at for at, vector in enumerate(vectors) if not vector.any()] == [0, 20]
    (warning,) = caplog.messages
    assert "2 of 40" in warning and TOO_LONG in warning


def test_a_replay_goes_on_without_the_refused_request(cli, write, endpoint):
    endpoint.objection = refusing("Gonzalez", message=f"Too long: {PROMPT}")
    log = Log()
    for question in (PROMPT, "Where is my parcel?", "Where is the parcel?"):
        log.miss(question)
    result = cli(
        *("replay", write(log), "--policy", "raw", "--no-model", "--format", "json"),
        *("--embedder", "m", "--embedder-url", endpoint.url),
    )
    assert result.json["policies"][0]["hits"] == 1
    assert "Too long" in result.err and "Gonzalez" not in result.text


def test_a_filtered_pair_is_unsure_and_the_rest_are_judged(endpoint, caplog):
    endpoint.objection = refusing("poison", message="The prompt was filtered")
    llm = judge(endpoint.url)
    verdicts = [llm.same_answer("a", new) for new in ("poison", "b", "more poison")]
    assert verdicts == [None, True, None]
    assert len(caplog.messages) == 1 and "The prompt was filtered" in caplog.text


def test_an_endpoint_that_refuses_everything_ends_the_run(endpoint):
    endpoint.objection = refusing("model", message="No such deployment")
    with pytest.raises(InputError, match="No such deployment"):
        embedder(endpoint.url).embed([f"text {number}" for number in range(100)])
    with pytest.raises(InputError, match="No such deployment"):
        judge(endpoint.url).same_answer("a", "b")
    assert len(endpoint.calls) < 10


@pytest.mark.parametrize(
    "body",
    [
        {"message": f"Rejected. {PROMPT}"},
        {"error": f"Rejected input {PROMPT[10:]}"},
        {"error": {"message": "Rejected for the term 'divorce'"}},
        {"message": "Rejected near Gonzalez"},
        {"message": "Rejected near 我的病历"},
        {"message": f"Rejected {json.dumps('我的病历 divorce')}"},
        {"detail": [{"msg": "Rejected", "input": PROMPT}]},
        "Rejected with key open-sesame",
    ],
)
def test_a_reason_quotes_no_prompt_or_key(body):
    reason = server_reason(body, [PROMPT], ["open-sesame"])
    assert reason.startswith("Rejected")
    assert not any(word in reason for word in ("Gonz", "divorce", "length", "病", "6211", "sesame"))


def test_a_reason_may_share_words_with_the_prompt():
    assert server_reason({"message": TOO_LONG}, ["Is this the maximum length?"], []) == TOO_LONG


def test_a_fractional_retry_after(endpoint, waits):
    endpoint.refusals = [(429, {"Retry-After": "1.5"})]
    assert judge(endpoint.url).same_answer("a", "b") is True
    assert waits == [1.5]


def test_the_proxy_variables(endpoint, monkeypatch):
    with Endpoint() as proxy:
        monkeypatch.setenv("HTTP_PROXY", proxy.url.replace("//", "//ada:sesame@"))
        embedder(endpoint.url).embed(["a"])
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        embedder(endpoint.url).embed(["a"])
    assert (proxy.paths, endpoint.paths) == ([f"{endpoint.url}/embeddings"], ["/embeddings"])
    assert base64.b64encode(b"ada:sesame").decode() in proxy.calls[0][0]["Proxy-Authorization"]


def test_a_bad_proxy_is_named_without_its_password(endpoint, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", endpoint.url.replace("http://", "odd://ada:sesame@"))
    with pytest.raises(InputError, match="HTTP_PROXY") as error:
        embedder(endpoint.url)
    assert "sesame" not in str(error.value)


@pytest.mark.parametrize(
    ("reply", "verdict"),
    [
        ('<think>\nMaybe {"verdict": "correct"}? No.\n</think>\n\n{"verdict": "wrong"}', False),
        ("They are alike.</think>correct", True),
        ('<think>It ran out of tokens at {"verdict": "correct"}', None),
    ],
)
def test_reasoning_before_the_verdict(endpoint, reply, verdict):
    endpoint.reply = lambda body: reply
    assert judge(endpoint.url).same_answer("a", "b") is verdict


def test_vectors_that_change_size(endpoint, tmp_path):
    store = Store(tmp_path / "results.sqlite")
    endpoint.vector = lambda text: [1.0] * len(text)
    with pytest.raises(InputError, match="of 2 and of 3 numbers"):
        embedder(endpoint.url, store).embed(["ab", "abc"])
    embedder(endpoint.url, store).embed(["ab"])
    with pytest.raises(InputError, match="store --clear"):
        embedder(endpoint.url, store).embed(["ab", "abc"])


def test_only_its_own_key_and_query_are_sent(endpoint, monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "foreign")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Key: foreign")
    monkeypatch.setenv("CACHELINT_EMBEDDER_API_KEY", "own\n")
    embedder(f"{endpoint.url}/v1?api-version=1").embed(["a"])
    headers, _ = endpoint.calls[0]
    assert headers["Authorization"] == "Bearer own" and "foreign" not in str(headers)
    assert endpoint.paths == ["/v1/embeddings?api-version=1"]


def test_a_redirect_is_not_followed(endpoint):
    with Endpoint() as elsewhere:
        endpoint.refusals = [(307, {"Location": f"{elsewhere.url}/embeddings"})]
        with pytest.raises(InputError, match="307"):
            embedder(endpoint.url).embed(["a"])
    assert elsewhere.calls == []


@pytest.mark.parametrize("key", ["open\nsesame", "open\u2019sesame"])
def test_a_broken_key_is_not_shown(endpoint, monkeypatch, key):
    monkeypatch.setenv("CACHELINT_JUDGE_API_KEY", key)
    with pytest.raises(InputError, match="CACHELINT_JUDGE_API_KEY") as error:
        judge(endpoint.url)
    assert "sesame" not in str(error.value)


def test_a_closed_port_is_named_without_the_query():
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unanswered.getsockname()[1]}/v1?code=sesame"
        with pytest.raises(InputError, match="Cannot reach") as error:
            embedder(url).embed(["a"])
    assert "sesame" not in str(error.value)
