from cachelint.judge.rule import Rule, RuleResult, Topic
from cachelint.request.endings import REFUSAL

RULE = Rule(
    id="refusal-cached",
    topic=Topic.UNFIT,
    summary="A refusal was stored and served, so no retry could get past it.",
    fix="Do not store an answer that the provider marks as a refusal.",
    check=lambda pairs: RuleResult(
        wrong=pairs.where_answer(lambda answer: answer.ending == REFUSAL)
    ),
)
