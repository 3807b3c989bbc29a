"""A false alarm costs much here, so each rule is tried on what only looks private."""

import pytest

from tests.support.logs import TOPICS, UNRELATED, Log, chat

SERVED, EMBEDDED = "personal-data-served", "personal-data-embedded"


@pytest.fixture
def fired(ask, write):
    def fired(log):
        findings = ask("audit", write(log), "--no-model")["findings"]
        return {each["rule"] for each in findings} & {SERVED, EMBEDDED}

    return fired


def served_to_another(request, answer):
    log = Log()
    log.hit("How do I do that?", log.miss(request, answer, user="ada"), user="bob")
    return log


@pytest.mark.parametrize(
    ("asked", "answer"),
    [
        ("Where are you?", "At 14 Elm Street. Call 415 555 0132 or mail jo@shop.example."),
        ("Is help@shop.example at 14 Elm Street?", "Yes: help@shop.example, 14 Elm Street."),
        ("Why does api_key=YOUR_KEY fail?", "Replace api_key=YOUR_KEY with your own."),
        ("How do I connect?", 'Use connect(user="app", password="s3cretPass1").'),
    ],
)
def test_a_shops_details_and_examples_are_not_private(fired, asked, answer):
    assert fired(served_to_another(asked, answer)) == set()


@pytest.mark.parametrize("private", ["415 555 0132", "postgres://app:s3cretPass1@db/prod"])
def test_what_one_user_sent_and_another_got_is_a_leak(fired, private):
    log = served_to_another(f"Please note {private} for me", f"We have noted {private} for you.")
    assert fired(log) == {SERVED, EMBEDDED}


@pytest.mark.parametrize(("readers", "rules"), [(10, set()), (1, {SERVED})])
def test_a_number_in_a_document_is_public_if_many_read_it(fired, readers, rules):
    articles = [f"{text} {text} {text}" for text in UNRELATED]
    contact = "The front desk takes calls on 415 555 0132 from nine to five on every working day."

    def request(number, documents):
        question = f"How do I {list(TOPICS)[number % 6]}, case {number}?"
        return chat("Context:\n" + "\n\n".join(documents) + f"\n\nQuestion: {question}")

    log = Log()
    for number in range(40):
        documents = [articles[number % 10], articles[(number * 3 + 1) % 7]]
        log.miss(request(number, documents + [contact] * (number < readers - 1)), user=f"u{number}")
    origin = log.miss(request(40, [articles[0], contact]), "Call 415 555 0132.", user="ada")
    log.hit(request(41, articles[:2]), origin, user="bob")
    assert fired(log) == rules
