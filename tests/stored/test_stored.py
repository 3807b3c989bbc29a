"""Files as each released format wrote them. They are never edited."""

from datetime import date
from pathlib import Path

import pytest

from cachelint.gate.baseline import read_baseline
from cachelint.log.loading import load_traffic
from cachelint.log.open import open_log
from cachelint.pipeline import load_policy

pytestmark = pytest.mark.parametrize("folder", sorted(Path(__file__).parent.glob("v*")))


def test_config(folder, ask):
    result = ask("gate", "@sample", "--policy", "exact", "--config", folder / "cachelint.toml")
    assert (result["requests"], result["checks"][0]["budget"]) == (60, 0.4)


def test_policy(folder):
    templates = load_policy(folder / "policy.toml").templates
    traffic = load_traffic(open_log("@sample", models=["DeepSeek V4 Flash", "gpt-oss-120b"]))
    requests = [traffic.requests[at] for at in traffic.rows.filter("selected")["request"]]
    assert all(
        0 < len(templates.extract(each).text) < len(each.question) - 500 for each in requests
    )


def test_baseline(folder, ask):
    path = folder / "baseline.toml"
    assert read_baseline(path).waived(date(2030, 1, 31)) == {"req-0004"}
    flags = "--model", "gpt-oss-120b", "--labels", "@sample", "--baseline", path
    result = ask("gate", "@sample", *flags)
    checks = {each["name"]: each["passed"] for each in result["checks"]}
    assert (checks["baseline"], checks["false-positive-rate"]) == (True, False)


def test_labels(folder, ask):
    flags = "--model", "support-bot", "--no-model", "--labels", folder / "labels.csv"
    result = ask("audit", "@sample", *flags)
    assert (result["wrong"], result["correct"]) == (1, 12 + 3)


def test_golden(folder, ask):
    result = ask("gate", "--golden", folder / "golden.jsonl", "--policy", "exact")
    assert [each["value"] for each in result["checks"]] == [0, 1]
