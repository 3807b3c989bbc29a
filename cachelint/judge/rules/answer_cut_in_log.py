from cachelint.judge.rule import Rule, RuleResult, Topic

RULE = Rule(
    id="answer-cut-in-log",
    topic=Topic.UNFIT,
    summary="The log has only part of the answer, so it does not show that it was sound.",
    fix="Raise the logger's size limit.",
    check=lambda pairs: RuleResult(unsure=pairs.where_answer(lambda answer: answer.partial)),
)
