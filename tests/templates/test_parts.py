import json
import random

import pytest

from cachelint.request.parse import parse_request
from cachelint.templates.documents import unordered
from cachelint.templates.learning import learn_templates
from cachelint.templates.stored import templates_in, templates_table
from tests.support import apps
from tests.support.apps import DOCUMENTS, LAYOUTS, Rag
from tests.support.logs import START, UNRELATED, chat

QUESTION = "May I pay in three instalments?"
SOME = list(DOCUMENTS.values())[:3]


def requests_of(*layouts):
    return [parse_request(row["request_body"]) for each in layouts for row in Rag(each).log]


def parts(templates, layout, documents=SOME):
    body = layout(QUESTION, documents, "Zora", "plus", START.replace(year=2031, month=11))
    return templates.extract(parse_request(json.dumps(body)))


@pytest.fixture(scope="module")
def templates():
    """Of all the apps at once. They share documents, and some a preamble."""
    return learn_templates(requests_of(*LAYOUTS))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_one_app_is_one_workload(templates, layout):
    workloads = {templates.extract(each).workload for each in requests_of(layout)}
    others = {parts(templates, each).workload for each in LAYOUTS if each is not layout}
    assert len(workloads) == 1 and workloads.isdisjoint(others)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_parts_are_found_wherever_they_sit(templates, layout):
    for each in (templates, templates_in(templates_table(templates))):
        found = parts(each, layout)
        assert found.text == QUESTION
        assert all(text in "\n".join(found.documents) for text in SOME)


@pytest.mark.parametrize("layout", LAYOUTS[:4])
def test_a_date_a_name_and_a_plan_are_slots(templates, layout):
    values = " ".join(parts(templates, layout).slot_values)
    assert all(each in values for each in ("Zora", "plus", "2031"))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_order_of_documents_is_kept_and_can_be_dropped(templates, layout):
    first, second = parts(templates, layout), parts(templates, layout, SOME[::-1])
    assert first.context != second.context
    assert (first.frame, unordered(first.documents)) == (second.frame, unordered(second.documents))


def test_the_number_of_documents_may_vary():
    rng, pool = random.Random(0), [f"{text} So the handbook says." for text in UNRELATED]
    bodies = [
        apps.in_tags(f"What about item {at}?", rng.sample(pool, rng.randint(2, 5)), "A", "x", START)
        for at in range(60)
    ]
    requests = [parse_request(json.dumps(body)) for body in bodies]
    found = list(map(learn_templates(requests).extract, requests))
    assert len({each.frame for each in found}) == 1
    assert found[7].text == "7"


def test_documents_from_a_large_pool_are_no_templates():
    rng = random.Random(0)

    def sentence():
        return " ".join("".join(rng.choices("etaoinshr", k=6)) for _ in range(12)) + "."

    pool = [" ".join(sentence() for _ in range(3)) for _ in range(1_500)]
    prompts = ["\n\n".join([f"{apps.ROLE} Sources:", *rng.sample(pool, 2)]) for _ in range(800)]
    requests = [parse_request(json.dumps(chat(sentence(), each))) for each in prompts]
    found = list(map(learn_templates(requests).extract, requests))
    assert len({each.workload for each in found}) == 1


def test_apps_that_share_a_preamble_stay_apart():
    tasks = ["Sort each ticket into a queue, and say why.", "Write a poem about what you are told."]
    tasks.append("Find the spelling mistakes, and list them all.")
    requests = [
        parse_request(json.dumps(chat(text, f"{apps.ROLE * 3} {task}")))
        for task in tasks
        for text in UNRELATED
    ]
    templates = learn_templates(requests)
    assert len({templates.extract(each).workload for each in requests}) == 3


@pytest.mark.parametrize(
    "system",
    [
        "You are a tutor. Today is {day}. You talk to {name}.",
        "Answer from the sources. It is {day}.\nCaller: {name}\n\n{documents}",
    ],
)
def test_slots_in_a_short_prompt_and_right_before_documents(system):
    rng, requests = random.Random(0), []
    for at in range(40):
        documents = "\n\n".join(rng.sample(list(DOCUMENTS.values()), 3))
        text = system.format(
            day=f"2026-03-0{at % 3 + 1}", name=apps.NAMES[at % 10], documents=documents
        )
        requests.append(parse_request(json.dumps(chat(UNRELATED[at % 7], text))))
    assert learn_templates(requests).extract(requests[4]).slot_values == ["2026-03-02", "Esra"]
