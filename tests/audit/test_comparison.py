import json
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cachelint.audit.comparison.requests import compare
from cachelint.render.diff import part_spans
from cachelint.request.parse import parse_request
from cachelint.templates.learning import learn_templates
from cachelint.text.marked_words import mark_words
from cachelint.text.personal_data import Masker
from tests.support.logs import TOPICS, UNRELATED, chat


def compared(cached, new, others=(), mask=None):
    requests = [parse_request(json.dumps(body)) for body in (cached, new, *others)]
    templates = learn_templates(requests)
    return compare(*requests[:2], *map(templates.extract, requests[:2]), mask)


def drawn(part):
    return tuple("".join(span.text for span in side).strip() for side in part_spans(part))


def differences(comparison):
    return {part.title: drawn(part) for part in comparison.parts if part.differs}


def changed(stretches):
    return [stretch.text.strip() for stretch in stretches if stretch.changed]


def turn(role, text):
    return {"role": role, "content": text}


@pytest.mark.parametrize(
    ("first", "second", "removed", "added"),
    [
        ("Is it 1,250.00 euros?", "Is it 1,250.50 euros?", ["1,250.00"], ["1,250.50"]),
        ("I can pay today", "I can't pay today", ["can"], ["can't"]),
        ("Close my account", "Close my account, please", [], [", please"]),
        ("a" * 40 + "x is due", "a" * 40 + "y is due", ["a" * 40 + "x"], ["a" * 40 + "y"]),
        ("明天北京的天气怎么样", "明天上海的天气怎么样", ["北京"], ["上海"]),
        ("내일 서울 날씨 어때", "내일 서산 날씨 어때", ["서울"], ["서산"]),
        ("मुझे किताब चाहिए", "मुझे किताबें चाहिए", ["किताब"], ["किताबें"]),
    ],
)
def test_marks_fall_on_whole_words(first, second, removed, added):
    marked = mark_words(first, second)
    assert (changed(marked.first), changed(marked.second)) == (removed, added)


def test_unrelated_texts_are_not_interleaved():
    first = "Describe the harbour of Lisbon and the ferries that leave it in the morning."
    second = "Knead half of the dough gently and let the rest rise in a warm bowl."
    assert drawn(compared(chat(first), chat(second)).questions[0]) == (first, second)
    preamble = " ".join(UNRELATED[:4])
    marked = mark_words(f"{preamble} {first}", f"{preamble} {second}")
    assert changed(marked.first) == [first.rstrip(".")]


@given(st.text(), st.text())
def test_marking_loses_no_text(first, second):
    marked = mark_words(first, second)
    for text, stretches in ((first, marked.first), (second, marked.second)):
        assert "".join(stretch.text for stretch in stretches).strip() == text.strip()


def translation(text, language="fr"):
    job = {"task": "translate", "targetLanguage": language, "segments": [{"text": text}]}
    return chat(json.dumps(job), "You translate product pages.", temperature=0.2)


@pytest.mark.parametrize("known", [True, False], ids=["learned", "no template"])
def test_json_is_compared_by_field(known):
    others = [translation(f"{text} Item {n}.") for text in UNRELATED for n in range(4)] * known
    comparison = compared(translation(UNRELATED[0]), translation(UNRELATED[1]), others)
    assert differences(comparison) == {"Question, in segments[].text": tuple(UNRELATED[:2])}
    assert {"Field targetLanguage", "Setting temperature"} < {
        part.title for part in comparison.unchanged
    }


def test_a_field_beside_the_question():
    others = [translation(f"{t} {n}", n) for t in UNRELATED for n in ("fr", "de", "it", "es")]
    comparison = compared(translation(UNRELATED[0]), translation(UNRELATED[0], "de"), others)
    assert differences(comparison) == {"Field targetLanguage": ("[-fr-]", "{+de+}")}


def answer_from(documents, question, name="Ada Byron"):
    system = f"You are the help desk of a shop. Be brief and polite. The caller is {name}. Go on."
    listed = "\n".join(f"[{rank}] {text}" for rank, text in enumerate(documents, 1))
    return chat(
        f"Use only these passages:\n{listed}\n\nNow answer this question: {question}", system
    )


@pytest.fixture(scope="module")
def retrievals():
    rng = random.Random(0)
    names = ["Ada Byron", "Kofi Mensah", "Mei Tanaka", "Lars Berg", "Ines Duarte"]
    return [
        answer_from(
            rng.sample(UNRELATED, 3),
            f"{rng.choice(['How do I', 'Can I', 'Help me'])} {rng.choice(list(TOPICS))} by {day}?",
            rng.choice(names),
        )
        for day in range(60)
    ]


def test_question_slot_and_documents_each_meet_their_own(retrievals):
    cached = answer_from(UNRELATED[:3], "How do I track my parcel?")
    documents = [UNRELATED[2], UNRELATED[5], UNRELATED[0]]
    new = answer_from(documents, "How do I return my parcel?", "Mei Tanaka")
    assert differences(compared(cached, new, retrievals)) == {
        "Question": ("How do I [-track-] my parcel?", "How do I {+return+} my parcel?"),
        'Slot after "The caller is"': ("[-Ada Byron-]", "{+Mei Tanaka+}"),
        "Documents": (UNRELATED[1], UNRELATED[5]),
    }


def test_documents_in_another_order(retrievals):
    cached, new = (answer_from(each, "Why?") for each in (UNRELATED[:3], UNRELATED[2::-1]))
    (part,) = compared(cached, new, retrievals).other_differences
    assert (part.title, part.note, part.new) == ("Documents", "the same, in another order", [])


def test_only_the_turn_and_the_setting_that_differ_are_shown():
    def body(city, **settings):
        turns = [turn("user", f"I live in {city}"), turn("assistant", "Noted."), turn("user", "Go")]
        return chat(turns, max_tokens=50, **settings)

    assert differences(compared(body("Oslo"), body("Rome", seed=4))) == {
        "Earlier turns": ("user: I live in [-Oslo-]", "user: I live in {+Rome+}"),
        "Setting seed": ("", "{+4+}"),
    }


_TEXTS = st.sampled_from(
    ["Hi", "Hi\nyou", "Hi\tyou", '{"a":1}', '{"a":"1"}', '{"a":1,"b":{}}', 'See {"a":[1,2]}', ""]
)
_BODIES = st.builds(
    lambda turns, settings: chat([*turns, turn("user", "Hi")][:3], **settings),
    st.lists(st.builds(turn, st.sampled_from(["user", "system", "assistant"]), _TEXTS), max_size=3),
    st.dictionaries(st.sampled_from(["seed", "x"]), st.sampled_from([1, "1", [1], {"y": []}, ""])),
)


@given(_BODIES, _BODIES)
def test_some_part_differs_exactly_when_the_requests_do(cached, new):
    requests = [parse_request(json.dumps(body)) for body in (cached, new)]
    if None not in requests:
        assert bool(differences(compared(cached, new))) == (requests[0].key != requests[1].key)


def test_a_value_is_masked_by_the_name_of_its_field():
    def body(password, email):
        form = json.dumps({"login": {"password": password}, email: "Write to me"})
        return chat(form, profile={"api_key": f"{password}-0123", "address": "Kaivokatu 8, Espoo"})

    bodies = body("sunshine", "ada@mail.example"), body("moonbeam", "kofi@mail.example")
    masked = compared(*bodies, mask=Masker().mask)
    for secret in ("sunshine", "moonbeam", "ada@", "kofi@", "Kaivokatu"):
        assert secret in repr(compared(*bodies))
        assert secret not in repr(masked)
    assert differences(masked)["Question, in login.password"] == (
        "[-<secret-1>-]",
        "{+<secret-2>+}",
    )


def test_a_difference_that_the_mask_hides_is_still_reported():
    (part,) = compared(chat("Pay Ada"), chat("Pay Kofi"), mask=lambda text: "Pay <name>").questions
    assert (part.differs, part.note) == (True, "the difference is in what is masked")


def test_what_is_folded_is_counted():
    filler = " ".join(f"word{number}" for number in range(50_000))
    (part,) = compared(chat(f"Up {filler} up"), chat(f"Down {filler} down")).questions
    assert "<19,959 equal words>" in drawn(part)[0]
    assert "".join(span.text for span in part_spans(part, False, fold=False)[0]) == part.cached_text
