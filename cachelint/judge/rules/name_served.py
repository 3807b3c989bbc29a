from cachelint.judge.pairs import Pairs
from cachelint.judge.rule import Rule, RuleResult, Topic
from cachelint.judge.served import Served


def _names_a_stranger(served: Served) -> bool:
    # Where the log tells its users apart, cross-user has the better evidence.
    return not served.evidence.people.are_known and served.reveals_a_personal_slot()


def check(pairs: Pairs) -> RuleResult:
    return RuleResult(wrong=pairs.examine(_names_a_stranger, pairs.context_differs).where(bool))


RULE = Rule(
    id="name-served",
    topic=Topic.SCOPE,
    summary="The answer holds the name of the caller that it was written for, who is another.",
    fix="Do not store answers that repeat the caller's name, or add the user to the cache key.",
    check=check,
    order=2,
)
