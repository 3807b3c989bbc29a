from cachelint.judge.pairs import Pairs
from cachelint.judge.rule import Rule, RuleResult, Topic
from cachelint.request.endings import NO_END


def check(pairs: Pairs) -> RuleResult:
    return RuleResult(
        wrong=pairs.where_answer(lambda answer: answer.ending == NO_END and not answer.error)
    )


RULE = Rule(
    id="incomplete-stream",
    topic=Topic.UNFIT,
    summary="A stream that broke off before its end was stored and served.",
    fix="Store a stream only once it has given its finish reason.",
    check=check,
)
