from cachelint.judge.rule import Rule, RuleResult, Topic
from cachelint.request.settings import asks_for_a_fresh_answer

RULE = Rule(
    id="no-cache-ignored",
    topic=Topic.KEY,
    summary="A request that asked to bypass the cache was served from it.",
    fix="Honour the bypass flag before the lookup.",
    check=lambda pairs: RuleResult(
        wrong=pairs.where_request(lambda request: asks_for_a_fresh_answer(request.settings))
    ),
    order=2,
)
