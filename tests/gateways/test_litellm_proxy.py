"""What the real LiteLLM proxy logs, on each route and through each logger."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from cachelint.audit.audit import audit
from cachelint.judge.settings import AuditSettings
from cachelint.log.loading import load_traffic
from cachelint.log.open import open_log
from cachelint.triage.diversity import diversity
from tests.support.provider import Provider

PROXY = Path(__file__).parents[1] / "support" / "litellm_proxy.py"
LOGGERS = ["spend", "payload", "clickhouse", "otlp"]
QUESTIONS = ["When does the depot open?", "Where do lorries go in?"]
SYSTEM = "Be brief."
LONG_SYSTEM = " ".join(f"Rule {number} is to be kind to the caller." for number in range(90))
HOURS = {"name": "hours", "parameters": {"type": "object", "properties": {}}}


def user(text):
    return {"role": "user", "content": text}


def chat(question, system=SYSTEM, **more):
    messages = [{"role": "system", "content": system}, user(question)]
    return {"model": "gpt", "messages": messages, "temperature": 0} | more


def message(question, system):
    return {"model": "claude", "max_tokens": 50, "system": system, "messages": [user(question)]}


def response(turns):
    return {"model": "gpt", "instructions": SYSTEM, "input": turns}


CHAT = "/v1/chat/completions"
ROUTES = {
    "chat": (CHAT, chat),
    "bare": (CHAT, lambda question: {"model": "gpt", "messages": [user(question)]}),
    "stream": (CHAT, lambda question: chat(question, stream=True)),
    "tools": (
        CHAT,
        lambda question: chat(question, tools=[{"type": "function", "function": HOURS}]),
    ),
    "session": (CHAT, lambda question: chat(question, litellm_session_id="visit-1")),
    "messages": ("/v1/messages", lambda question: message(question, SYSTEM)),
    "messages-blocks": (
        "/v1/messages",
        lambda question: message(question, [{"type": "text", "text": SYSTEM}] * 2),
    ),
    "responses": ("/v1/responses", response),
    "responses-developer": (
        "/v1/responses",
        lambda question: response([{"role": "developer", "content": "Be kind."}, user(question)]),
    ),
}


def repeats(name, route, body_of, times=3):
    """Each question is asked several times. The name keeps the cases' entries apart."""
    bodies = [body_of(f"{name}: {question}") for question in QUESTIONS for _ in range(times)]
    return {"route": route, "bodies": bodies}


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("proxy")
    cases = {name: repeats(name, *route) for name, route in ROUTES.items()}
    cases["long"] = repeats("long", CHAT, lambda question: chat(question, LONG_SYSTEM), times=12)
    cases["latest-turn"] = repeats("latest", CHAT, chat) | {"storage": "latest_turn"}
    with Provider() as provider:
        done = subprocess.run(
            [sys.executable, "-P", PROXY, provider.url, folder],
            input=json.dumps(cases),
            capture_output=True,
            text=True,
            cwd=folder,
            env={"HOME": str(folder)},
            timeout=300,
        )
    assert done.returncode == 0, done.stderr[-3000:]
    return folder


def verdicts(result):
    return result["correct"], result["unsure"], result["wrong"]


@pytest.mark.parametrize("logger", LOGGERS)
@pytest.mark.parametrize("route", ROUTES)
def test_exact_repeats_are_correct(logs, route, logger):
    source = open_log(logs / f"{route}.{logger}.jsonl")
    result = audit(source, AuditSettings(use_model=False))
    assert (result.coverage.requests, result.rate.hits, result.unknown_origins) == (6, 4, 0)
    assert result.findings == []
    # A span has an empty text in the place of each block.
    is_whole = (route, logger) != ("messages-blocks", "otlp")
    assert result.rate.correct == (4 if is_whole else 0)
    (group,) = diversity(source).groups
    assert (group.status, group.unique_responses) == ("ok" if is_whole else "watch", 2)


@pytest.mark.parametrize("logger", ["payload", "otlp"])
@pytest.mark.parametrize("route", ["tools", "messages", "responses"])
def test_a_log_too_large_to_parse_whole_is_ok_too(logs, route, logger, monkeypatch):
    monkeypatch.setattr("cachelint.triage.reading.MAX_PARSED_ROWS", 0)
    (group,) = diversity(open_log(logs / f"{route}.{logger}.jsonl")).groups
    assert (group.status, group.unique_responses) == ("ok", 2)


@pytest.mark.parametrize("logger", ["payload", "clickhouse", "otlp"])
@pytest.mark.parametrize("route", ["messages", "responses"])
def test_a_hit_without_its_system_prompt_is_still_judged_by_its_question(logs, route, logger):
    text = (logs / f"{route}.{logger}.jsonl").read_text()
    before, _, after = text.rpartition("Where do lorries go in?")
    Path("log.jsonl").write_text(f"{before}Where do 40 lorries go in?{after}")
    result = audit(open_log("log.jsonl"), AuditSettings(use_model=False))
    assert result.hits()["verdict"].to_list().count("correct") == 3
    assert not any("system" in finding.rule for finding in result.findings)


@pytest.mark.parametrize("logger", ["spend", "payload", "otlp"])
def test_a_hit_has_the_key_of_its_entry(logs, logger):
    rows = load_traffic(open_log(logs / f"chat.{logger}.jsonl")).rows
    keys = rows.filter("cache_hit")["cache_key"].to_list()
    assert len(set(keys)) == 2
    assert set(keys) <= set(json.loads((logs / "stored-keys.json").read_text()))


@pytest.mark.parametrize("command", ["gate --policy fingerprint", "tune --no-model"])
def test_cut_prompts_are_named_and_no_labels_are_asked_for(cli, logs, command):
    result = cli(*command.split(), logs / "long.spend.jsonl")
    assert result.code == 3
    *_, verdict = result.text.partition("false-positive-rate" if "gate" in command else "workload")
    assert "MAX_STRING_LENGTH_PROMPT_IN_DB" in verdict
    assert "label" not in verdict
    assert "do not cache" not in verdict


def test_the_other_loggers_keep_long_prompts_whole(ask, logs):
    result = ask("audit", logs / "long.payload.jsonl", "--no-model")
    assert (verdicts(result), result["cut_rows"]) == ((22, 0, 0), 0)


def test_the_latest_turn_alone_shows_no_sameness(ask, logs):
    result = ask("audit", logs / "latest-turn.spend.jsonl", "--no-model")
    assert verdicts(result) == (0, 4, 0)
    assert "latest_turn" in result["cut_reason"]
