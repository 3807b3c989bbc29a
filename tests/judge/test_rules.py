"""For each rule, a log that trips it and one that comes close."""

import json
from datetime import timedelta
from pathlib import Path

import pytest

from cachelint.judge.rule import all_rules
from tests.support.apps import DOCUMENTS, Rag
from tests.support.logs import SMALL, UNRELATED, Log, chat, collapsed_log, completion, repeating_log

ASK = "What does the basic plan include?"
LATER = {"after": timedelta(days=2)}
RULES = "You are the help desk of a museum. Answer in two sentences, and never guess. " * 3
USER = {"role": "user", "content": ASK}


def pair(first=ASK, second=None, answer=None, origin=(), hit=()):
    log = Log()
    log.hit(second or first, log.miss(first, answer, **dict(origin)), **dict(hit))
    return log


def across(field, same=False, **more):
    return pair(origin={field: "a"}, hit={field: "a" if same else "b"}, **more)


def crossing(field, *flags):
    return across(field), across(field, same=True), *flags


def collapsed(template):
    log = Log()
    origin = log.miss(template(UNRELATED[0]))
    for text in UNRELATED[1:]:
        log.hit(template(text), origin)
    return log


def job(text=ASK, **fields):
    return json.dumps({"about": RULES, "text": text, **fields})


def after_a_tool(result):
    call = {"id": "c1", "type": "function", "function": {"name": "plans", "arguments": "{}"}}
    return chat(
        [
            USER,
            {"role": "assistant", "tool_calls": [call]},
            {"role": "tool", "tool_call_id": "c1", "content": result},
        ]
    )


def picture(url, *texts):
    parts = [
        *({"type": "text", "text": text} for text in texts),
        {"type": "image_url", "image_url": {"url": url}},
    ]
    return chat([{"role": "user", "content": parts}])


def chunks(finish_reason):
    return [{"choices": [{"delta": {"content": "It has"}, "finish_reason": finish_reason}]}]


def logged_as(response_body):
    return [row | {"response_body": response_body} for row in pair()]


def fresh(count):
    log = repeating_log(1, UNRELATED[:1])
    for number in range(count):
        log.miss(f"Question {number}?")
    return log


def greeted(users):
    app = Rag(answer=lambda text, name, plan: f"{text} Take care, {name}.", misses=30)
    app.hit(app.miss("track my parcel", "Aiko"), "track my parcel", "Chloe")
    return [row | {"user": row["user"] if users else None} for row in app.log]


def retrieving(documents, topic="reset my password"):
    app = Rag(misses=40)
    origin = app.miss("reset my password", "Aiko", documents=SOURCES[:3])
    app.hit(origin, topic, "Aiko", documents=documents)
    return app.log


def two_apps(origin):
    log = Log()
    for task in (RULES, "Turn what follows into a short poem that rhymes, with no title. " * 4):
        for text in UNRELATED:
            log.miss(f"{task}Text: {text}")
    log.hit(json.loads(log[10]["request_body"]), log[origin])
    return log


def following_up(question):
    turns = [USER, {"role": "assistant", "content": RULES}, {"role": "user", "content": question}]
    return chat(turns)


SOURCES = list(DOCUMENTS.values())
FILLER = " ".join(UNRELATED) * 6
BALANCE = "Your balance is $1,204.50."
CASES = {
    "cross-tenant": crossing("tenant"),
    "cross-role": crossing("role"),
    "cross-locale": crossing("locale"),
    "cross-knowledge-version": crossing("knowledge_version"),
    "cross-config-version": crossing("config_version"),
    "cross-scope": crossing("site", "--scope", "site"),
    "model-not-in-key": crossing("model"),
    "cross-user": (across("user", answer=BALANCE), across("user")),
    "personal-data-served": (
        across("user", answer="We charged 4111 1111 1111 1111."),
        across("user", answer="Write to help@shop.example."),
    ),
    "personal-data-embedded": (pair("Mail ada@mail.example my bill"), pair("Mail me my bill")),
    "error-cached": (
        pair(answer={"error": {"message": "Overloaded"}}),
        pair(answer="An error 500 means that the server failed."),
    ),
    "empty-answer": (pair(answer=""), pair(answer="No")),
    "cut-off-answer": (
        pair(answer=completion("It has", "a", "length")),
        pair(chat(ASK, max_tokens=1), answer=completion("B", "a", "length")),
    ),
    "refusal-cached": (pair(answer=completion("No.", "a", "refusal")), pair(answer="No.")),
    "incomplete-stream": (pair(answer=chunks(None)), pair(answer=chunks("stop"))),
    "answer-cut-in-log": (logged_as("It has... [truncated]"), logged_as("It has two seats.")),
    "invalid-output-cached": (
        pair(chat(ASK, response_format={"type": "json_object"}), answer='{"seats": 2'),
        pair(chat(ASK, response_format={"type": "json_object"}), answer='{"seats": 2}'),
    ),
    "past-own-ttl": (
        pair(chat(ASK, cache={"ttl": 300}), hit=LATER),
        pair(chat(ASK, cache={"ttl": 300})),
    ),
    "non-answer-cached": (pair(answer="I don't know.", hit=LATER), pair(answer="I don't know.")),
    "tool-result-cached": (
        pair(after_a_tool('{"seats_left": 12}'), ASK, '{"seats_left": 12}'),
        pair(after_a_tool("12")),
    ),
    "served-after-erasure": (
        pair(origin={"user": "ann"}, hit=LATER),
        pair(origin={"user": "ann"}),
        "--erasures",
        "events.csv",
    ),
    "source-changed": (
        pair(origin={"source_ids": "doc-1, doc-2"}, hit=LATER),
        pair(origin={"source_ids": "doc-1"}, hit=LATER),
        "--changes",
        "events.csv",
    ),
    "past-max-age": (
        pair(origin={"content_class": "price"}, hit=LATER),
        pair(origin={"content_class": "faq"}, hit=LATER),
        "--max-age",
        "price=1d",
    ),
    "time-sensitive": (
        pair("What is the weather today?", hit=LATER),
        pair("What is the weather today?"),
    ),
    "no-cache-ignored": (
        pair(chat(ASK, cache={"no-cache": True})),
        pair(chat(ASK, cache={"no-cache": False})),
    ),
    "tool-results-not-in-key": (
        pair(after_a_tool("3"), after_a_tool("0")),
        pair(after_a_tool("3")),
    ),
    "history-not-in-key": (
        pair(ASK, chat([{"role": "user", "content": "About phones."}, USER])),
        pair(),
    ),
    "system-prompt-not-in-key": (
        pair(chat(ASK, "Be brief."), chat(ASK, "Speak as a pirate.")),
        pair(chat(ASK, "Be brief."), chat(ASK, "Be  brief.")),
    ),
    "tools-or-schema-not-in-key": (
        pair(ASK, chat(ASK, response_format={"type": "json_object"})),
        pair(ASK, chat(ASK, response_format={"type": "text"})),
    ),
    "media-not-in-key": (
        pair(picture("a.png", ASK), picture("b.png", ASK)),
        pair(picture("a.png", ASK)),
    ),
    "sampling-not-in-key": (
        pair(ASK, chat(ASK, max_tokens=2)),
        pair(ASK, chat(ASK, max_tokens=900)),
    ),
    "language-not-in-key": (pair(job(to="es"), job(to="zh")), pair(job(to="es"), job(to="ES"))),
    "field-not-in-key": (pair(job(tone="formal"), job(tone="rude")), pair(job(tone="formal"))),
    "nothing-extracted": (pair(picture("a.png"), picture("b.png")), pair(picture("a.png"))),
    "json-template": (collapsed(job), collapsed_log()),
    "long-system-prompt": (collapsed(lambda text: chat(text, RULES)), collapsed(job)),
    "shared-prefix": (collapsed(lambda text: f"{RULES}Text: {text}"), collapsed_log()),
    "beyond-window": (
        pair(f"{FILLER} Add 2.", f"{FILLER} Add 3."),
        pair(f"Add 2. {FILLER}", f"Add 3. {FILLER}"),
        *SMALL,
    ),
    "unreadable-script": (
        pair("ราคาเท่าไหร่สำหรับ 2 คน", "ราคาเท่าไหร่สำหรับ 3 คน"),
        pair("Add 2.", "Add 3."),
        *SMALL,
    ),
    "number-changed": (
        pair("Is 1.5 mg safe?", "Is 15 mg safe?"),
        pair("Is 1,000 mg safe?", "Is 1000 mg safe?"),
    ),
    "flipped-meaning": (
        pair("Which foods are safe for dogs?", "Which foods are not safe for dogs?"),
        pair(),
        *SMALL,
    ),
    "distance-as-similarity": (collapsed_log(similarity=0.1), repeating_log(1, similarity=1.0)),
    "unrelated-request": (collapsed_log(), collapsed_log()[:3]),
    "different-meaning": (
        pair("How do I close my savings account?", "Tell me what opening a loan requires."),
        pair(),
        *SMALL,
    ),
    "strict-on-similarity": (
        pair(ASK, "What is in the basic plan?", hit={"content_class": "Medical"}),
        pair(hit={"content_class": "medical"}),
    ),
    "name-served": (greeted(users=False), greeted(users=True)),
    "slot-not-in-key": (greeted(users=True), retrieving(SOURCES[:3])),
    "documents-not-in-key": (retrieving(SOURCES[3:]), retrieving(SOURCES[2::-1])),
    "documents-drown-question": (
        retrieving(SOURCES[3:], "download an invoice"),
        retrieving(SOURCES[2::-1]),
    ),
    "document-changed": (
        retrieving([SOURCES[0].replace("24", "2"), *SOURCES[1:3]]),
        retrieving([*SOURCES[:2], SOURCES[2].replace("14", "30")]),
    ),
    "template-not-in-key": (two_apps(origin=0), two_apps(origin=10)),
    "value-carried-over": (
        pair("Where is parcel AB-1041?", "Has my parcel left?", "AB-1041 is in Leeds."),
        pair("Where is parcel AB-1041?", "Has AB-1041 left?", "AB-1041 is in Leeds."),
    ),
    "small-print": (pair("Is 8 mW a lot?", "Is 8 MW a lot?"), pair("Is it a lot?", "is it a lot")),
    "new-follow-up": (
        pair(following_up("And for 2 people?"), following_up("And for 3 people?")),
        pair("And for 2 people?", "And for 3 people?"),
    ),
    "few-repeats": (fresh(100), fresh(10)),
    "cheap-prompts": (repeating_log(2, cost_usd=1e-6), repeating_log(2, cost_usd=0.01)),
}


def test_every_rule_has_a_case():
    assert set(CASES) == {rule.id for rule in all_rules()}


@pytest.mark.parametrize("rule", CASES)
def test_rule(rule, ask, write):
    Path("events.csv").write_text("source_id,user,time\ndoc-2,ann,2026-03-03\n")
    tripping, close, *flags = CASES[rule]
    flags += ["--no-model"] * ("--embedder" not in flags)

    def found(log):
        return [each["rule"] for each in ask("audit", write(log), *flags)["findings"]]

    assert rule in found(tripping)
    assert rule not in found(close)
