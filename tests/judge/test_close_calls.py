"""A verdict is the same whichever number format the processor is quick in."""

import pytest

from cachelint.models.number_format import NumberFormat
from cachelint.models.verifier import Verifier
from tests.support.logs import Log


@pytest.mark.parametrize(
    ("estimate", "exact", "verdict", "is_rechecked"),
    [
        (0.057, 0.062, "unsure", True),
        (0.062, 0.057, "correct", True),
        (0.010, 0.011, "correct", False),
        (0.350, 0.360, "unsure", False),
    ],
)
def test_a_score_near_a_threshold_is_worked_out_again(
    ask, write, monkeypatch, estimate, exact, verdict, is_rechecked
):
    rechecked = []

    def p_wrong(verifier, differences, amid_english=()):
        if not verifier._estimate:
            rechecked.extend(differences)
        return [estimate if verifier._estimate else exact for _ in differences]

    monkeypatch.setattr(Verifier, "p_wrong", p_wrong)
    monkeypatch.setattr(
        "cachelint.judge.scoring.fastest_number_format", lambda: NumberFormat.BFLOAT16
    )
    log = Log()
    log.hit("How can I reset my password?", log.miss("How do I reset my password?"))
    result = ask("audit", write(log), "--embedder", "sentence-transformers/all-MiniLM-L6-v2")
    assert (result[verdict], bool(rechecked)) == (1, is_rechecked)
