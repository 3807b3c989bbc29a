from cachelint.judge.rule import Rule, RuleResult, Topic

RULE = Rule(
    id="empty-answer",
    topic=Topic.UNFIT,
    summary="An empty answer was stored and served.",
    fix="Store only answers that have text or a tool call.",
    check=lambda pairs: RuleResult(wrong=pairs.where_answer(lambda answer: answer.is_empty)),
)
