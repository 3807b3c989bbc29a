from cachelint.judge.pairs import Pairs, Served
from cachelint.judge.rule import Outcome, Rule, Topic
from cachelint.judge.rules._people import carries_a_personal_slot


def _names_a_stranger(served: Served) -> bool:
    # Where the log tells its users apart, cross-user has the better evidence.
    return carries_a_personal_slot(served) and not served.evidence.people.are_known


def check(pairs: Pairs) -> Outcome:
    return Outcome(wrong=pairs.examine(_names_a_stranger, pairs.context_differs).where(bool))


RULE = Rule(
    id="name-served",
    topic=Topic.SCOPE,
    summary="The answer holds the name of the caller that it was written for, who is another.",
    fix="Do not store answers that repeat the caller's name, or add the user to the cache key.",
    check=check,
    order=2,
)
