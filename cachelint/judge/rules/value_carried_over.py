from cachelint.judge.evidence.values import copied_share
from cachelint.judge.pairs import Pairs
from cachelint.judge.rule import Rule, RuleResult, Topic
from cachelint.judge.served import Served

_TELLING_SHARE = 0.25


def _is_largely_copied(served: Served) -> bool:
    difference, answer, evidence = served
    return copied_share(difference, answer or "", evidence.fresh) >= _TELLING_SHARE


def check(pairs: Pairs) -> RuleResult:
    telling = pairs.carried.where(lambda found: found.is_telling)
    carries = pairs.carried.where(lambda found: found.values)
    copied = pairs.examine(
        _is_largely_copied, pairs.text_differs & ~(telling | pairs.unrelated)
    ).where(bool)
    doubtful = carries | copied
    return RuleResult(wrong=telling, likely=pairs.is_strict(doubtful), unsure=doubtful)


RULE = Rule(
    id="value-carried-over",
    topic=Topic.EMBEDDING,
    summary="The answer repeats a number or a name of its own request, which this one lacks.",
    fix="Serve such requests only when the fingerprint matches.",
    check=check,
    order=Rule.LAST_RESORT + 1,
)
