"""Every way that text leaves masks the same things."""

import json
from pathlib import Path

import pytest

from tests.support.logs import TOPICS, UNRELATED, Log, chat

PRIVATE = (
    "14 Elm Street, 415 555 0132, postgres://admin:Hunter2Hunter2@db/prod "
    'AWS_SECRET_ACCESS_KEY=madeUpValue0madeUp {"password": "sunshine"}'
)
GONE = ("Elm", "0132", "Hunter2", "madeUp", "sunshine", "Maria", "Gonzalez", "Tobias", "Okafor")
CALLERS = [
    f"{first} {last}"
    for first in ("Ines", "Hiro", "Elif", "Luca", "Greta", "Bilal")
    for last in ("Novak", "Haddad", "Moreau", "Tanaka", "Brennan")
]


def request(name, question):
    system = f"You help the customers of a shop. You are talking to {name}. Be brief and kind."
    return chat(question, system)


@pytest.fixture
def log(write):
    """One hit that a rule calls wrong, and one that only a labeller can settle."""
    log = Log()
    for name, question in zip(CALLERS, [*UNRELATED, *TOPICS] * 2, strict=False):
        log.miss(request(name, question))
    answer = f"Done, Maria. We have noted {PRIVATE}"
    origin = log.miss(request("Maria Gonzalez", f"{PRIVATE}. Refund 10 items"), answer)
    log.hit(request("Tobias Okafor", f"{PRIVATE}. Refund 20 items"), origin, request_id="wrong")
    log.hit(request("Maria Gonzalez", f"{PRIVATE}. Please refund 10 items"), origin)
    return write(log), "--no-model"


def assert_masked(text):
    assert "10 items" in text
    assert [word for word in GONE if word in text] == []


def test_the_report(cli, log):
    cli("report", *log, "--include-text", "--output", "report.html")
    examples = Path("report.html").read_text().partition("</style>")[2]
    assert "items" in examples
    assert [word for word in GONE if word in examples] == []


def test_the_sheet(cli, log):
    cli("label", *log, "--export", "sheet.csv")
    assert_masked(Path("sheet.csv").read_text())


def test_the_judge(cli, log, endpoint):
    cli("audit", *log, "--judge-url", endpoint.url, "--judge-model", "m")
    assert_masked(json.dumps([body for _, body in endpoint.calls]))


def test_a_saved_case(cli, log):
    cli("explain", log[0], "wrong", "--no-model", "--save-case", "golden.jsonl")
    assert_masked(Path("golden.jsonl").read_text())


def test_a_saved_case_masks_the_members_of_a_body(cli, write):
    def body(question):
        profile = {"password": "sunshine", "phone": 4155550132, "address": "Kaivokatu 8, Helsinki"}
        return chat(question, profile=profile, max_tokens=100)

    log = Log()
    log.hit(body("Refund 20 items"), log.miss(body("Refund 10 items")))
    cli("explain", write(log), "r0001", "--no-model", "--save-case", "golden.jsonl")
    saved = json.loads(Path("golden.jsonl").read_text())["incoming"]["request"]
    assert saved["max_tokens"] == 100
    assert saved["profile"] == {
        "password": "<secret-1>",
        "phone": "<phone-1>",
        "address": "<address-1>",
    }
