"""Answers show what the log lacks of their requests."""

import json

import pytest

from tests.support.logs import TOPICS, UNRELATED, Log, chat, completion
from tests.support.verdicts import repeated, verdicts_of

ASK = "Summarise the report on ferry traffic."
IMAGE = {"type": "image_url", "image_url": {"url": "https://files.example/a.png"}}
TOOLS = [{"type": "function", "function": {"name": "book"}}]


def counted(tokens, text="Traffic rose.", id="reply"):
    return completion(text, id) | {"usage": {"prompt_tokens": tokens}}


def log_of(*exchanges):
    """Each request misses and then hits."""
    log = Log()
    for request, answer in exchanges:
        log.hit(request, log.miss(request, answer))
    return log


@pytest.mark.parametrize(
    ("body", "tokens", "verdict"),
    [
        (chat(ASK), 16, "correct"),
        (chat(ASK), 900, "unsure"),
        (chat("Add " + "7 1 " * 300 + "up?"), 1_200, "correct"),
        (chat(ASK, tools=TOOLS), 600, "correct"),
        (chat(ASK, tools=TOOLS), 3_000, "unsure"),
        (chat(ASK, previous_response_id="resp_1"), 3_000, "correct"),
        (chat([{"role": "user", "content": [ASK, IMAGE]}]), 3_000, "correct"),
    ],
)
def test_more_tokens_than_the_text_can_hold(body, tokens, verdict, tmp_path):
    assert verdicts_of(repeated(body, counted(tokens)), tmp_path) == [verdict]


def test_what_a_provider_adds_to_every_prompt_is_allowed_for(tmp_path):
    counts = [610, 612, 615, 2_000]
    log = log_of(*((UNRELATED[at], counted(each, id=f"r{at}")) for at, each in enumerate(counts)))
    assert verdicts_of(log, tmp_path) == ["correct"] * 3 + ["unsure"]


@pytest.mark.parametrize(("tokens", "verdict"), [(0, "correct"), (21, "correct"), (90, "unsure")])
def test_a_hit_with_another_count_than_its_origin(tokens, verdict, tmp_path):
    log = repeated(chat(ASK), counted(16), response_body=json.dumps(counted(tokens)))
    assert verdicts_of(log, tmp_path) == [verdict]


def test_misses_of_one_request_with_different_counts(tmp_path):
    log = log_of((ASK, counted(50, id="a")), (ASK, counted(85, id="b")))
    assert verdicts_of(log, tmp_path) == ["unsure"] * 2


def test_a_few_phrases_for_every_body_are_stand_ins(tmp_path):
    phrases = ["archived", "sensitive"] * 4 + ["geschwärzt"]
    assert set(verdicts_of(log_of(*((each, None) for each in phrases)), tmp_path)) == {"unsure"}


@pytest.mark.parametrize("text", ["vaulted", "You are the helper of a bank, and must never gi"])
def test_one_text_with_unrelated_answers_stands_for_many(text, tmp_path):
    whole = [(f"How do I {topic}?", answer) for topic, answer in TOPICS.items()]
    log = log_of(*whole, *((text, answer) for answer in UNRELATED[:3]))
    assert verdicts_of(log, tmp_path) == ["correct"] * 6 + ["unsure"] * 3


def test_keywords_whose_answers_follow_them_are_whole(tmp_path):
    menu = [("hello", "Good day, ask away"), ("pricing", "Plans start at nine euros")] * 4
    log = log_of(*((word, f"{answer} {at}") for at, (word, answer) in enumerate(menu)))
    assert set(verdicts_of(log, tmp_path)) == {"correct"}
