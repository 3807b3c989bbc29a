"""Logs with no hit column: should a cache be turned on, and what would it save?"""

from pathlib import Path

import pytest

from tests.support.logs import SMALL, UNRELATED, Log, completion, frame_of

USAGE = {"prompt_tokens": 1000, "completion_tokens": 200}


@pytest.fixture
def uncached(write):
    def written(repeats=21, **fields):
        log = Log()
        for text in UNRELATED * repeats:
            answer = completion(f"On that: {text}", f"id-{len(log)}") | {"usage": USAGE}
            log.miss(text, answer, **fields)
        return write(frame_of(log).drop("cache_hit"))

    return written


@pytest.mark.parametrize("command", ["replay", "overlap", "tune", "gate"])
def test_each_command_says_that_there_is_no_cache_and_prices_the_tokens(cli, uncached, command):
    flags = "--policy", "fingerprint", "--price", "2/10", "--no-model"
    result = cli(command, uncached(), *flags)
    assert result.code == 0
    assert "no cache" in result.text
    assert ("$0.4200 of" if command == "tune" else "$0.8000 of") in result.text


def test_the_report_says_whether_to_turn_one_on(cli, uncached):
    result = cli("report", uncached(), "--price", "2/10", "--no-model", *SMALL)
    assert "worth turning on, with the exact policy" in result.text
    assert "$0.8000" in Path("cachelint-report.html").read_text()


def test_prices(ask, uncached):
    def saved(log, *flags):
        figures = ask("replay", log, "--policy", "exact", *flags, *SMALL)["policies"][0]
        assert (figures["saved_tokens"], figures["agreement_with_log"]) == (200 * 1200, None)
        return figures["saved_usd"]

    assert saved(uncached()) is None
    assert saved(uncached(), "--price", "small=1/5", "--price", "$100/$100") == 0.4
    assert saved(uncached(cost_usd=0.01), "--price", "2/10") == 2
    assert saved(uncached(cost_usd=0.0), "--price", "2/10") == 0.8


@pytest.mark.parametrize("price", ["cheap", "1/2/3", "-1/2", "nan/1", "large=1/2"])
def test_a_bad_price_is_refused(cli, uncached, price):
    cli("replay", uncached(), "--policy", "exact", f"--price={price}").refused("--price")


def test_a_cache_that_would_not_pay_is_not_advised(ask, uncached):
    def advice(log, *flags):
        return ask("replay", log, "--no-model", *SMALL, *flags)["advice"]

    assert advice(uncached(), "--price", "2/10")["worthwhile"]
    assert "less than its lookups" in advice(uncached(), "--price", "0.001/0.001")["summary"]
    never_repeats = advice(uncached(repeats=1))
    assert (never_repeats["worthwhile"], never_repeats["policy"]) == (False, None)
