"""The judge, with its real models, on small hits whose verdicts are model-labelled."""

import json
from collections import Counter
from pathlib import Path

import pytest

from cachelint.audit.audit import audit
from cachelint.judge.settings import AuditSettings
from cachelint.log.open import open_log
from cachelint.models.models import Models
from tests.support.logs import Log, frame_of

CASES = list(map(json.loads, Path(__file__).with_name("golden.jsonl").read_text().splitlines()))


def log_of(case):
    log = Log()
    cached, incoming = dict(case["cached"]), dict(case["incoming"])
    origin = log.miss(cached.pop("request"), cached.pop("answer"), **cached)
    log.hit(incoming.pop("request"), origin, **incoming)
    return frame_of(log)


@pytest.fixture(scope="module")
def verdicts(tmp_path_factory):
    """Each case is a log of its own, so no template can be learned."""
    file, models, found = tmp_path_factory.mktemp("case") / "log.parquet", Models(), Counter()
    for case in CASES:
        log_of(case).write_parquet(file)
        found[
            case["verdict"], audit(open_log(file), AuditSettings(), models).hits()["verdict"][0]
        ] += 1
    return found


def test_wrong_cases_are_caught(verdicts):
    assert verdicts["wrong", "correct"] == 0
    assert verdicts["wrong", "wrong"] >= 0.9 * sum(case["verdict"] == "wrong" for case in CASES)


def test_controls_raise_no_alarm(verdicts):
    assert verdicts["correct", "wrong"] == 0
    assert verdicts["correct", "correct"] >= 0.8 * sum(
        case["verdict"] == "correct" for case in CASES
    )
