import re

from cachelint.judge.pairs import Pairs
from cachelint.judge.rule import Rule, RuleResult, Topic
from cachelint.judge.rules._wording import asks_to_reword
from cachelint.request.canonical import Answer, Request
from cachelint.request.doubts import reads_as_a_refusal
from cachelint.request.endings import REFUSAL

_ABOUT_DECLINING = re.compile(r"declin|refus|turn\w* down|say no\b", re.IGNORECASE)


def _was_not_asked_for(hit: Request, origin: Request | None, answer: Answer | None) -> bool:
    return not (asks_to_reword(hit) or _ABOUT_DECLINING.search(hit.question))


def check(pairs: Pairs) -> RuleResult:
    # Words alone do not show whether declining was the right answer.
    declines = pairs.where_answer(lambda answer: reads_as_a_refusal(answer.text))
    return RuleResult(
        wrong=pairs.where_answer(lambda answer: answer.ending == REFUSAL),
        unsure=pairs.where_served(_was_not_asked_for, declines),
    )


RULE = Rule(
    id="refusal-cached",
    topic=Topic.UNFIT,
    summary="A refusal was stored and served, so no retry could get past it.",
    fix="Do not store an answer that the provider marks as a refusal.",
    check=check,
)
