import csv
import json
from pathlib import Path

import polars as pl
import pytest

from tests.support.logs import SMALL, Log, chat


@pytest.fixture
def log(write):
    """Sixty hits that nothing but a label can settle."""
    log = Log()
    for number in range(60):
        origin = log.miss(f"How do I close account {number}? I am ada@mail.example")
        log.hit(f"How can I close account {number}? I am ada@mail.example", origin)
    return [write(log), "--no-model"]


def test_labelling_saves_as_it_goes_and_resumes(cli, ask, log):
    first = cli("label", *log, "--count", "20", stdin=b"yyxnuq")
    assert "{+can+}" in first.text and "Nothing else differs" in first.text
    begun = pl.read_csv("labels.csv")
    assert begun["correct"].to_list() == [True, True, False, None]
    assert "5 of 20" in cli("label", *log, "--count", "20", stdin=b"y" * 30).text
    done = pl.read_csv("labels.csv")
    assert done["request_id"].n_unique() == len(done) == 20
    assert done.head(4)["request_id"].equals(begun["request_id"])
    assert done["sampling_probability"].to_list() == [pytest.approx(1 / 3)] * 20
    low, high = ask("audit", *log, "--labels", "labels.csv")["interval"]
    assert 0 < low < 1 / 20 < high < 0.4


def test_what_else_differs_is_named_and_unfolds(cli, write):
    log = Log()
    system = "Answer in rhyme. It is now 2026-03-02 09:{}."
    origin = log.miss(chat("How do I get a bus pass?", system.format(15)), "Ask at the kiosk.")
    log.hit(chat("How can I get a bus pass?", system.format(45)), origin)
    flags = ("label", write(log), "--no-model")
    folded = cli(*flags, stdin=b"q").text
    assert folded.index("{+can+}") < folded.index("kiosk") < folded.index("Also differs: Slot")
    assert "09:15. -> 2026-03-02 09:45." in folded and "Answer in rhyme" not in folded
    unfolded = cli(*flags, stdin=b"mn").text
    assert "{+09:45+}" in unfolded and "Answer in rhyme." in unfolded
    assert pl.read_csv("labels.csv")["correct"].to_list() == [False]


def test_labels_that_are_no_sample_settle_only_their_own_pairs(ask, log):
    rows = "".join(f"r{2 * number + 1:04},yes\n" for number in range(20))
    Path("labels.csv").write_text(f"request_id,correct\n{rows}")
    assert ask("audit", *log, "--labels", "labels.csv")["interval"][1] > 40 / 60


def test_a_sheet_goes_out_masked_and_comes_back(cli, ask, log):
    cli("label", *log, "--count", "10", "--export", "sheet.csv")
    assert "ada@" not in Path("sheet.csv").read_text()
    rows = list(csv.reader(Path("sheet.csv").read_text("utf-8-sig").splitlines()))
    with Path("sheet.csv").open("w", newline="") as file:
        csv.writer(file, delimiter=";").writerows(
            [rows[0], *(["Yes", *row[1:]] for row in rows[1:])]
        )
    cli("label", *log, "--count", "10", "--export", "sheet.csv").refused("may hold work")
    result = ask("label", *log, "--count", "10", "--import", "sheet.csv")
    assert (result["sampled"], result["correct"]) == (10, 10)
    assert "close account" not in Path("labels.csv").read_text()


def test_labels_of_a_replay_decide_its_gate(cli, log):
    flags = (*log, *SMALL, "--policy", "raw", "--threshold", "0.99")
    gate = ("gate", *flags, "--max-false-positive-rate", "0.2")
    assert cli(*gate).code == 3
    cli("label", *flags, "--count", "40", stdin=b"y" * 40)
    assert cli(*gate, "--labels", "labels.csv").code == 0


def judge(endpoint):
    return "--judge-url", f"{endpoint.url}/v1", "--judge-model", "grader"


def test_an_llm_labels_within_its_cap_and_is_asked_once(cli, ask, log, endpoint, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "not-for-this-host")
    cli("label", *log, *judge(endpoint), "--max-judge-calls", "12")
    assert pl.read_csv("labels.csv")["labelled_by"].to_list() == ["model-labelled by grader"] * 12
    assert ask("audit", *log, *judge(endpoint), "--max-judge-calls", "12")["basis"] == "llm"
    assert len(endpoint.calls) == 12
    headers, body = endpoint.calls[0]
    assert "Authorization" not in headers
    assert "<email-1>" in json.loads(body["messages"][1]["content"])["new_request"]
    assert "account" not in body["messages"][0]["content"]


@pytest.mark.parametrize(
    "reply", ["I would say correct, or wrong.", "", '{"verdict": "correct", "verdict": "wrong"}']
)
def test_a_reply_that_cannot_be_parsed_is_unsure(ask, log, endpoint, reply):
    endpoint.reply = lambda body: reply
    result = ask("audit", *log, *judge(endpoint), "--max-judge-calls", "5")
    assert (result["unsure"], result["interval"][1]) == (60, 1)


def test_retry_after_is_honoured(ask, log, endpoint, monkeypatch):
    waits = []
    monkeypatch.setattr("urllib3.util.retry.time.sleep", waits.append)
    endpoint.refusals = [(429, {"Retry-After": "7"})]
    assert ask("audit", *log, *judge(endpoint), "--max-judge-calls", "1")["correct"] == 1
    assert waits == [7]


def test_a_refusal_names_the_key(cli, log, endpoint):
    endpoint.refusals = [(401, {})]
    cli("label", *log, *judge(endpoint)).refused("CACHELINT_JUDGE_API_KEY")
