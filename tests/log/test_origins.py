"""A link is believed only if it is possible."""

import json
from datetime import timedelta

import pytest

from cachelint.log.loading import load_traffic
from cachelint.log.open import open_log
from tests.support.logs import UNRELATED, Log, chat, collapsed_log, completion


@pytest.fixture
def verdicts(ask, write):
    def counts(log):
        result = ask("audit", write(log), "--no-model")
        return {name: result[name] for name in ("wrong", "correct", "unsure") if result[name]}

    return counts


@pytest.mark.parametrize("flag", [None, False])
@pytest.mark.parametrize("earlier", [timedelta(0), timedelta(milliseconds=40)])
@pytest.mark.parametrize("links", [False, True])
def test_a_request_logged_twice_is_not_its_own_origin(verdicts, write, flag, earlier, links):
    origin, *hits = collapsed_log()
    copies = [hit | {"cache_hit": flag, "timestamp": hit["timestamp"] - earlier} for hit in hits]
    hits = [hit | {"origin_id": hit["request_id"]} if links else hit for hit in hits]
    log = [origin, *copies, *hits]
    assert verdicts(log) == {"wrong": 9}
    rows = load_traffic(open_log(write(log))).rows
    assert rows.filter(cache_hit=False)["answer_number"].count() == 1


def test_rows_named_after_their_response_are_still_linked(verdicts):
    log = Log()
    log.hit(UNRELATED[0], log.miss(UNRELATED[0], request_id="reply-0"), request_id="reply-0")
    assert verdicts(log) == {"correct": 1}


def test_a_link_to_another_answer_gives_way_to_the_answer(verdicts):
    log = Log()
    asked, other = log.miss(UNRELATED[0]), log.miss(UNRELATED[1])
    log.hit(UNRELATED[0], other, origin_id=asked["request_id"])
    assert "correct" not in verdicts(log)


def test_a_hit_that_lost_its_tool_call_is_not_correct(verdicts):
    answer = completion("Booking it now.")
    served = {"response_body": json.dumps(answer)}
    call = {"id": "c", "type": "function", "function": {"name": "book", "arguments": "{}"}}
    answer["choices"][0]["message"]["tool_calls"] = [call]
    log = Log()
    log.miss("Book the Elm room.", answer)
    log.hit("Book the Elm room.", served)
    assert "correct" not in verdicts(log)


def test_an_answer_that_the_logger_cut_disproves_no_link(write):
    log = Log()
    origin = log.miss(UNRELATED[0])
    cut = {"response_body": "Ferries leave... [truncated]"}
    log.hit(UNRELATED[0], cut, origin_id=origin["request_id"])
    assert load_traffic(open_log(write(log))).rows["origin"].to_list() == [None, 0]


def test_an_entry_that_was_written_again_is_linked_to_its_second_writer(verdicts):
    log = Log()
    log.miss(UNRELATED[0], completion("At nine.", "entry"))
    log.hit(UNRELATED[0], log.miss(UNRELATED[0], completion("At ten.", "entry")))
    assert verdicts(log) == {"correct": 1}


@pytest.mark.parametrize(("flag", "correct"), [(True, 1), (False, 0)])
def test_hits_lack_settings_only_where_the_flag_is_true(verdicts, flag, correct):
    log = Log()
    origin = log.miss(chat("Hi", stop=["a"], seed=1), hits_lack_settings=flag)
    log.hit("Hi", origin, hits_lack_settings=flag)
    assert verdicts(log).get("correct", 0) == correct
