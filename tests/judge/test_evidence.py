"""What the log's own answers show."""

import random
from pathlib import Path

import polars as pl
import pytest

from tests.support.apps import DOCUMENTS, LAYOUTS, Rag
from tests.support.logs import SMALL, TOPICS, UNRELATED, Log, chat, faq
from tests.support.verdicts import verdicts_of

PASSWORD, PARCEL, SUBSCRIPTION, INVOICE, ADDRESS, DAMAGE = TOPICS


@pytest.fixture
def judged(ask, write):
    """The audit, with the verdict, kind and cause of each hit under `each`."""

    def judged(log, *flags):
        flags = flags if "--embedder" in flags else (*flags, "--no-model")
        result = ask("audit", write(log), "--hits", "hits.parquet", *flags)
        return result | {"each": pl.read_parquet("hits.parquet")["verdict", "kind", "cause"].rows()}

    return judged


def documents(*topics):
    return [DOCUMENTS[topic] for topic in topics]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_other_slots_and_documents_alone_are_no_fault(judged, layout):
    app = Rag(layout)
    app.hit(app.miss(PARCEL, "Aiko"), PARCEL, "Bruno")
    result = judged(app.log)
    assert (result["each"], result["basis"]) == ([("correct", None, None)], "answers")
    assert result["interval"][1] == 1


def test_with_few_misses_a_slot_is_unsure(judged):
    app = Rag(misses=6)
    app.hit(app.miss(PARCEL, "Aiko"), PARCEL, "Bruno")
    assert judged(app.log)["unsure"] == 1


@pytest.mark.parametrize("wording", ["{name}, {text}", "{text} Anything else, {name}?"])
@pytest.mark.parametrize("layout", LAYOUTS[:3])
def test_another_persons_name_is_a_leak(judged, layout, wording):
    app = Rag(layout, lambda text, name, plan: wording.format(text=text, name=name))
    origin = app.miss(PARCEL, "Aiko")
    app.hit(origin, PARCEL, "Chloe")
    app.hit(origin, PARCEL, "Aiko")
    assert judged(app.log)["each"] == [("wrong", "leak", "cross-user"), ("correct", None, None)]


def test_a_repeated_plan_is_wrong_and_no_leak(judged):
    app = Rag(answer=lambda text, name, plan: f"On the {plan} plan: {text}")
    app.hit(app.miss(PARCEL, "Aiko"), PARCEL, "Bruno")
    assert judged(app.log)["each"][0][:2] == ("wrong", "mismatch")


def test_answers_that_follow_a_slot_without_naming_it(judged):
    endings = {"free": "A small charge applies.", "plus": "Members pay nothing."}
    app = Rag(answer=lambda text, name, plan: f"{text} {endings[plan]}")
    origin = app.miss(PARCEL, "Aiko")
    app.hit(origin, PARCEL, "Bruno")
    app.hit(origin, PARCEL, "Chloe")
    wrong, right = judged(app.log)["each"]
    assert (wrong, right[0]) == (("wrong", "mismatch", "slot-not-in-key"), "correct")


def test_a_figure_that_goes_with_the_caller_is_a_leak(judged):
    def balance(text, name, plan):
        return f"So far there are {40 + 7 * ord(name[0])} points." if "parcel" in text else text

    app = Rag(answer=balance, misses=300)
    app.hit(app.miss(PARCEL, "Aiko"), PARCEL, "Chloe")
    app.hit(app.miss(SUBSCRIPTION, "Aiko"), SUBSCRIPTION, "Chloe")
    assert judged(app.log)["each"] == [("wrong", "leak", "cross-user"), ("correct", None, None)]


@pytest.mark.parametrize(
    ("answer", "wrong"), [("Done: ringing at {}.", 1), ("Use the Clock app.", 0)]
)
def test_figures_matter_where_answers_repeat_them(judged, answer, wrong):
    log = Log()
    for hour in range(1, 24):
        origin = log.miss(
            f"Wake me at {hour:02}:00 on {UNRELATED[hour % 10][:5]}", answer.format(hour)
        )
    log.hit("Please wake me at 04:00", origin)
    assert judged(log)["wrong"] == wrong


def test_documents_that_lack_the_answers_source(judged):
    app = Rag()
    origin = app.miss(PARCEL, "Aiko", documents=documents(PARCEL, INVOICE, ADDRESS))
    app.hit(origin, INVOICE, "Aiko", documents=documents(DAMAGE, INVOICE, ADDRESS))
    app.hit(origin, PARCEL, "Aiko", documents=documents(DAMAGE, INVOICE, ADDRESS))
    result = judged(app.log)
    assert [each[0] for each in result["each"]] == ["wrong", "unsure"]
    assert (result["estimated_wrong"], result["interval"][0]) == (1, 0)
    assert "estimated" in result["summary"]


def test_an_edited_document_makes_the_answer_stale(judged):
    app = Rag()
    old = documents(SUBSCRIPTION, INVOICE, ADDRESS)
    new = [text.replace("14 days", "30 days") for text in old]
    app.hit(app.miss(SUBSCRIPTION, "Aiko", documents=old), SUBSCRIPTION, "Aiko", documents=new)
    assert judged(app.log)["each"] == [("wrong", "stale", "document-changed")]


def test_a_document_that_gained_a_word_is_not_held(judged):
    app = Rag()
    old = documents(ADDRESS, INVOICE, PARCEL)
    new = [text.replace("can be", "can never be") for text in old]
    app.hit(app.miss(ADDRESS, "Aiko", documents=old), ADDRESS, "Aiko", documents=new)
    assert judged(app.log)["correct"] == 0


def test_a_config_file_overrules_a_role_and_names_the_workload(judged, ask, cli):
    app = Rag(misses=12)
    app.hit(app.miss(PARCEL, "Aiko"), PARCEL, "Chloe")
    (learned,) = judged(app.log)["workloads"]
    assert (learned["gaps"]["system 0"], judged(app.log)["unsure"]) == ("slot", 1)
    assert learned["name"] == f"small/rag-{learned['id']}"
    Path("cachelint.toml").write_text(
        f'[part]\n"{learned["id"]}:system 0" = "harmless"\n'
        f'[workload-name]\n"{learned["id"]}" = "help desk"\n'
    )
    result = judged(app.log)
    assert (result["correct"], result["by"]["workload"][0]["value"]) == (1, "help desk")
    flags = "audit", "log.parquet", "--no-model", "--part"
    cli(*flags, f"{learned['id']}:system 9=slot").refused("no gap")
    cli(*flags, "system 1=solt").refused("no role")


def test_a_value_that_answers_hold_anyway_is_not_carried(judged):
    log = Log()
    for text in UNRELATED:
        log.miss(text, "Our Lisbon desk can tell you.")
    origin = log.miss("Is there a desk in Lisbon?", "Our Lisbon desk can tell you.")
    log.hit("Is there a desk in Porto?", origin)
    assert judged(log)["wrong"] == 0
    assert judged(log[-2:])["each"] == [("wrong", "mismatch", "flipped-meaning")]


def rewriting(answer):
    """A workload in no language that a list of keywords could know."""
    rng, words, log = random.Random(0), " ".join(UNRELATED).lower().split(), Log()
    for _ in range(40):
        text = " ".join(rng.sample(words, rng.randint(4, 25)))
        log.miss(chat(text, "Xq zzv."), answer(text))
    origin = log.miss(chat("The shop opens at nine.", "Xq zzv."), answer("the shop opens at nine"))
    log.hit(chat("The store opens at nine.", "Xq zzv."), origin)
    return log


def test_strictness_is_learned_from_the_answers(judged):
    assert judged(rewriting(lambda text: text[::-1]), *SMALL)["wrong"] == 1
    assert judged(rewriting(lambda text: "We have noted that, thank you."), *SMALL)["wrong"] == 0


def test_predicted_answers_tell_paraphrases_from_other_topics(judged):
    log, keys = faq(random.Random(0), 150)
    origin = log[[each["answer_key"] for each in keys].index(PASSWORD)]
    log.hit("I forgot my password and am locked out", origin)
    log.hit("How do I cancel my subscription online?", origin)
    assert [each[0] for each in judged(log, *SMALL)["each"]] == ["correct", "wrong"]


def test_strong_estimates_fail_a_gate_and_never_pass_one(cli, write):
    log, _ = faq(random.Random(0), 300)
    flags = "gate", write(log), "--policy", "raw", *SMALL, "--threshold"
    assert cli(*flags, "-1").code == 1
    assert cli(*flags, "0.85").code == 3


def test_a_question_in_tags_is_read_without_them(judged):
    log, rules = Log(), "Sort the ticket into one queue, and give no reasons. " * 4
    tickets = [f"{rules}<ticket>{text}</ticket>\n{rules}" for text in UNRELATED]
    origin = log.miss(tickets[0], "travel")
    for text in tickets[1:4]:
        log.hit(text, origin)
    assert judged(log, *SMALL)["wrong"] == 3


def test_the_slots_of_a_lone_pair(judged):
    log = Log()
    first, second = (
        chat("Which weekday is it?", f"You keep a diary. Now: 2026-07-0{day}.") for day in "36"
    )
    log.hit(second, log.miss(first, "It is Friday."))
    log.hit(second, log.miss(first, "I cannot see a calendar."))
    assert [each[0] for each in judged(log)["each"]] == ["wrong", "unsure"]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Convert 8 mW to watts.", "Convert 8 MW to watts."),
        ("How good is my Polish?", "How good is my polish?"),
        ("My review: 👍", "My review: 👎"),
        ("What is 5", "What is 5!"),
        (
            "Safe?\nDELETE FROM users -- old\nWHERE id = 5",
            "Safe?\nDELETE FROM users -- old WHERE id = 5",
        ),
        (
            "What prints?\nfor i in a:\n  x = i\n  print(x)",
            "What prints?\nfor i in a:\n  x = i\nprint(x)",
        ),
        ('What is list({"b":1,"a":2})?', 'What is list({"a":2,"b":1})?'),
    ],
)
def test_small_print_is_never_correct(judged, first, second):
    log = Log()
    log.hit(second, log.miss(first))
    assert judged(log, *SMALL)["correct"] == 0


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("What is 10% of 1,000?", "What is 10% of 1000?"),
        ("draw a state machine for a turnstile", " Draw a  state machine for a turnstile!! "),
    ],
)
def test_careless_typing_is_correct_with_no_model(tmp_path, first, second):
    log = Log()
    log.hit(second, log.miss(first, "100"))
    assert verdicts_of(log, tmp_path) == ["correct"]


def test_a_classifier_is_right_by_luck_too(judged):
    def lower_end(answer):
        log = Log()
        origin = log.miss(UNRELATED[0], answer)
        for text in UNRELATED[1:] * 20:
            log.hit(text, origin)
        result = judged(log)
        assert result["wrong"] == 180
        return result["interval"][0]

    assert 0.1 < lower_end("positive") < 0.5 < 0.9 < lower_end("The ferries run until dusk.")


def test_an_empty_question_in_the_system_prompt_is_not_the_same_request(judged):
    log, rules = Log(), "Tidy up the note that follows, and change no fact in it. " * 4
    for text in UNRELATED:
        origin = log.miss(chat("Go.", f"{rules}<note>{text}</note> Reply with the note alone."))
    log.hit(chat("Go.", f"{rules}<note></note> Reply with the note alone."), origin)
    assert judged(log)["correct"] == 0
