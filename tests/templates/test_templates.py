import json

import pytest

from cachelint.request.parse import parse_request
from cachelint.templates.fingerprint import fingerprint
from cachelint.templates.learning import learn_templates
from cachelint.templates.stored import templates_in, templates_table
from tests.support.logs import UNRELATED, chat

RULES = (
    "You work for a museum. Keep every date, name and place exactly as the curator wrote it. " * 3
)


def request(*arguments):
    return parse_request(json.dumps(chat(*arguments)))


def job(text, target="es"):
    return json.dumps(
        {
            "targetLanguage": target,
            "page": {"title": "Spring catalogue of the museum shop"},
            "segments": [{"id": 1, "text": text}],
        }
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [("", 0xCBF29CE484222325), ("a", 0xAF63DC4C8601EC8C), ("foobar", 0x85944171F73967E8)],
)
def test_the_fingerprint_is_fnv_1a(text, expected):
    assert fingerprint([text]) == expected


def test_the_fingerprint_keeps_order_and_borders():
    assert len({fingerprint(each) for each in (["a", "b"], ["b", "a"], ["ab"], ["ab", ""])}) == 4


@pytest.mark.parametrize(
    "template",
    [
        lambda text: request(job(text)),
        lambda text: request(
            f"Please translate this job.\n```json\n{job(text)}\n```\nReply with JSON."
        ),
        lambda text: request(text, RULES),
        lambda text: request(f"{RULES}Text: {text}"),
        lambda text: request(f"{text}\n\n{RULES}"),
    ],
    ids=["json", "fenced json", "system prompt", "prefix", "suffix"],
)
def test_the_payload_is_what_varies(template):
    templates = learn_templates(map(template, UNRELATED))
    for each in (templates, templates_in(templates_table(templates))):
        assert (
            each.extract(template("Owls hunt at night in silence.")).text.rstrip(".")
            == "Owls hunt at night in silence"
        )


def test_text_between_two_slots_is_constant():
    def template(first, second):
        return request(
            f"Compare these two claims with care. First claim: {first} Now read the rival "
            f"claim just as closely: {second}"
        )

    templates = learn_templates(map(template, UNRELATED, UNRELATED[::-1]))
    text = templates.extract(template("Owls hunt at night.", "Bats sleep all day.")).text
    assert "Owls" in text and "Bats" in text and "claim" not in text


def test_a_short_category_is_context():
    templates = learn_templates(
        request(job(text, target)) for text in UNRELATED for target in ("es", "zh")
    )
    spanish, chinese = (
        templates.extract(request(job("Open daily.", target))) for target in ("es", "zh")
    )
    assert spanish.fingerprint == chinese.fingerprint
    assert spanish.context != chinese.context


def test_saved_templates_hold_no_text():
    written = json.dumps(
        templates_table(learn_templates(request(RULES + job(text), RULES) for text in UNRELATED))
    )
    assert "families" in written
    assert not any(word in written for word in ("museum", "segments", "Ferries"))
