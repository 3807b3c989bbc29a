from collections.abc import Callable
from statistics import median

from cachelint.judge.difference import Difference
from cachelint.judge.pairs import Pairs
from cachelint.judge.rule import RuleResult

_MIN_SHARE = 0.5
_MIN_TOKENS = 16


def dominated(pairs: Pairs, by: Callable[[Difference], object]) -> RuleResult:
    """Wrong hits whose payload differs, in prompts that are mostly one kind of constant text."""
    shares = []

    def test(difference: Difference) -> bool:
        if difference.ours.documents or not (difference.payload_differs and by(difference)):
            return False
        constant = difference.constant
        if constant.share < _MIN_SHARE or constant.system + constant.question < _MIN_TOKENS:
            return False
        shares.append(constant.share)
        return True

    found = pairs.where_different(test, pairs.mismatched & pairs.text_differs)
    if not shares:
        return RuleResult()
    return RuleResult(
        wrong=found,
        detail=f"{median(shares):.0%} of the tokens that the embedder reads are constant.",
    )
