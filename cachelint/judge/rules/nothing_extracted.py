from cachelint.judge.pairs import Pairs
from cachelint.judge.rule import Rule, RuleResult, Topic


def check(pairs: Pairs) -> RuleResult:
    return RuleResult(
        wrong=pairs.where_different(
            lambda each: not (each.hit.question and each.origin.question), pairs.mismatched
        )
    )


RULE = Rule(
    id="nothing-extracted",
    topic=Topic.EMBEDDING,
    summary="The request has no user text, and all empty texts match each other.",
    fix="Bypass the cache when there is no text to embed.",
    check=check,
    explains=True,
    order=0,
)
