import random
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from cachelint.gate.check import Outcome
from cachelint.gate.comparison import compare
from tests.support.logs import SMALL, SMALL_MODEL, UNRELATED, Log, chat, faq, repeating_log


def hits(*groups):
    """Each group is (count, chance, who serves them), and its hits are all distinct pairs."""
    rows = [
        {"chance": chance, "in_new": who != "old", "in_old": who != "new"}
        for count, chance, who in groups
        for _ in range(count)
    ]
    schema = {"chance": pl.Float64, "in_new": pl.Boolean, "in_old": pl.Boolean}
    frame = pl.DataFrame(rows, schema).with_row_index("hit")
    return frame.with_columns(question="hit", past_budget=False)


def outcome(frame, **more):
    return compare(frame, **more).outcome(0.02)


@pytest.mark.parametrize(
    ("groups", "expected"),
    [
        ([(1000, 0, "both"), (6, 1, "new")], Outcome.FAILED),
        ([(1000, 0, "both"), (5, 1, "new")], Outcome.PASSED),
        ([(20, 0, "both"), (2, 1, "new")], Outcome.UNDECIDED),
        ([(900, 0, "both"), (100, 1, "both")], Outcome.PASSED),
        ([(900, 0, "both"), (100, 1, "old")], Outcome.PASSED),
        ([(500, None, "both")], Outcome.PASSED),
        ([(1000, 0, "both"), (3, None, "new")], Outcome.UNDECIDED),
        ([(100, 0, "both"), (100, None, "old")], Outcome.PASSED),
        ([(100, None, "both"), (100, None, "old")], Outcome.UNDECIDED),
        ([(100, 0, "both"), (100, 1, "new"), (10, None, "old")], Outcome.FAILED),
        ([(500, 0.02, "both"), (200, 0.4, "new")], Outcome.FAILED),
        ([(500, 0.02, "both"), (200, 0.4, "old")], Outcome.PASSED),
    ],
)
def test_outcomes(groups, expected):
    assert outcome(hits(*groups)) == expected


def test_one_estimated_pair_is_no_surer_for_being_repeated():
    frame = hits((500, 0, "both"), (100, 0.3, "new"))
    assert outcome(frame) == Outcome.FAILED
    repeated = frame.with_columns(question=pl.col("question").clip(None, 500))
    assert outcome(repeated) == Outcome.UNDECIDED


def test_unreadable_rows_could_be_the_new_policys_errors():
    frame = hits((500, 0, "both"))
    assert outcome(frame, unread_rows=1) == Outcome.PASSED
    assert outcome(frame, unread_rows=50) == Outcome.UNDECIDED


def test_the_pairs_that_were_read_speak_for_those_past_the_budget():
    frame = hits((500, 0, "both"), (40, 0.1, "new"), (40, 0.3, "new"), (400, None, "new"))
    sampled = compare(frame.with_columns(past_budget=pl.col("chance").is_null()))
    assert sampled.new.wrong == pytest.approx(480 * 0.2)
    assert compare(frame).new.unread == 400


def test_the_interval_holds_the_true_change():
    rng = np.random.default_rng(0)
    shares, rates = {"both": 0.6, "new": 0.3, "old": 0.1}, {"both": 0.05, "new": 0.1, "old": 0.2}
    truth = (0.03 + 0.03) / 0.9 - (0.03 + 0.02) / 0.7
    held = 0
    for _ in range(150):
        groups = []
        for who, count in zip(shares, rng.multinomial(600, list(shares.values())), strict=True):
            wrong = rng.binomial(count, rates[who])
            groups += [(wrong, 1, who), (count - wrong, 0, who)]
        low, high = compare(hits(*groups)).interval
        held += low <= truth <= high
    assert 140 <= held < 150


@pytest.fixture
def paraphrases(write):
    log, keys = faq(random.Random(0), 100)
    return write(log), write(keys, "labels.parquet")


def thresholds(new, old):
    return "--threshold", new, "--against", "raw", "--against-threshold", old, *SMALL


def test_with_no_labels_a_looser_threshold_fails_and_a_stricter_one_passes(cli, paraphrases):
    assert cli("gate", paraphrases[0], *thresholds(0.15, 0.85)).code == 1
    result = cli("gate", paraphrases[0], *thresholds(0.85, 0.15))
    assert (result.code, "proves no budget" in result.text) == (0, True)


def test_unread_hits_are_never_no_worse(cli, paraphrases):
    log, labels = paraphrases
    result = cli("gate", log, *thresholds(0.15, 0.85), "--no-model")
    assert (result.code, "Drop --no-model" in result.text) == (3, True)
    assert cli("gate", log, *thresholds(0.15, 0.85), "--no-model", "--labels", labels).code == 1


def test_a_leak_fails_though_the_old_policy_had_it_too(ask, write):
    log = repeating_log(tenant="a")
    log.miss(UNRELATED[0], tenant="b")
    checks = ask("gate", write(log), "--against", "raw", "--no-model", *SMALL)["checks"]
    assert [each["name"] for each in checks if not each["passed"]] == ["leaks"]


def test_a_model_that_got_worse_cannot_hide_behind_one_that_got_better(ask, write):
    Path("keys.py").write_text(
        "def old(request): return 'same' if request['app'] == 'a' else str(request)\n"
        "def new(request): return 'same' if request['app'] == 'b' else str(request)\n"
    )
    for name in ("old", "new"):
        Path(f"{name}.toml").write_text(
            f'format_version = 1\nembed = "keys:{name}"\nscope = ["model"]\ncheck = "fingerprint"'
        )
    log, keys = Log(), []
    for app, count in (("a", 60), ("b", 20)):
        for number in [*range(count), *[0] * 100]:
            row = log.miss(chat(f"Question {number}", app=app), model=app)
            keys.append({"request_id": row["request_id"], "answer_key": f"{app}{number}"})
    flags = "--policy", "new.toml", "--against", "old.toml", "--no-model"
    result = ask("gate", write(log), "--labels", write(keys, "labels.parquet"), *flags)
    outcomes = {each["name"]: each["outcome"] for each in result["checks"]}
    assert (outcomes["against"], outcomes["against, for model b"]) == ("passed", "failed")


def test_a_change_to_code_that_both_policies_name_is_not_called_harmless(cli, write):
    Path("both.py").write_text("def text(request): return str(request)")
    Path("policy.toml").write_text(
        'format_version = 1\nembed = "both:text"\nscope = ["model"]\ncheck = "fingerprint"'
    )
    flags = "--policy", "policy.toml", "--against", "policy.toml"
    result = cli("gate", write(repeating_log()), *flags)
    assert (result.code, "--baseline" in result.text) == (3, True)


def test_which_flags_reach_the_old_policy(ask, write):
    log = write(repeating_log())
    Path("old.toml").write_text('format_version = 1\nbased_on = "exact"\nembedder = "theirs"')

    def old(*flags):
        new = "--policy", "exact", "--threshold", "0.5", *SMALL
        side = ask("gate", log, *new, "--against", *flags)["against"]["old"]
        return side["threshold"], side["embedder"]

    assert old("fingerprint") == (0.95, SMALL_MODEL)
    assert old("old.toml", "--against-threshold", "0.7") == (0.7, "theirs")
    assert old("fingerprint", "--against-set", "embedder=other") == (0.95, "other")


def test_half_a_comparison_is_refused(cli):
    cli("gate", "--golden", "@starter", "--against", "raw").refused("on a log")
    cli("gate", "@sample", "--against-threshold", "0.8").refused("need --against")
