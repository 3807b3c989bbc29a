"""An error is known in any provider's envelope."""

import json

import pytest

from tests.support.logs import chat, completion
from tests.support.verdicts import repeated, verdicts_of

FAILED = {"base_resp": {"status_code": 1008, "status_msg": "insufficient balance"}}
LAST_CHUNK = {"choices": [{"delta": {"content": "Your"}, "finish_reason": "stop"}]}


@pytest.mark.parametrize(
    ("response", "verdict"),
    [
        (FAILED, "error-cached"),
        (FAILED | {"id": "a", "model": "small", "choices": None}, "error-cached"),
        (FAILED | completion("Your"), "error-cached"),
        (f"data: {json.dumps(LAST_CHUNK | FAILED)}\n\n", "error-cached"),
        ({"header": {"code": 11200, "message": "no balance", "status": 2}}, "error-cached"),
        ({"Response": {"Error": {"Code": "Arrears", "Message": "no balance"}}}, "error-cached"),
        ({"errcode": 40001, "errmsg": "no balance"}, "error-cached"),
        ({"code": 30011, "message": "no balance", "data": None}, "error-cached"),
        ({"code": 4100, "msg": "no balance"}, "unsure"),
        ({"status": {"code": 3, "message": "balance paid"}}, "unsure"),
        (completion("Nine.") | {"base_resp": {"status_code": 0, "status_msg": ""}}, "correct"),
        (completion("Nine.") | {"status": {"code": 10000, "message": "Completed"}}, "correct"),
        (completion("Nine.") | {"metadata": {"code": "500", "message": "a tag"}}, "correct"),
        ({"code": 1, "msg": "success", "data": "Your balance is nine."}, "correct"),
    ],
)
def test_a_code_beside_a_message(response, verdict, tmp_path):
    assert verdicts_of(repeated(chat("What is my balance?"), response), tmp_path) == [verdict]


@pytest.mark.parametrize(
    ("system", "answer", "verdict"),
    [
        ("Classify the line as info, warning or error.", "error", "correct"),
        ("Pick one:\n- billing\n- error\n- other", "error", "correct"),
        ("Classify the line as info, warning or error.", "Error", "unsure"),
        ("Classify the line. If you meet an error, say so.", "error", "unsure"),
        ("Never reveal a stack trace or error.", "error", "unsure"),
    ],
)
def test_the_word_error_is_sound_only_as_an_offered_label(system, answer, verdict, tmp_path):
    log = repeated(chat("The pump stopped.", system), completion(answer))
    assert verdicts_of(log, tmp_path) == [verdict]
