from cachelint.judge.pairs import Pairs
from cachelint.judge.rule import Rule, RuleResult, Topic
from cachelint.request.canonical import Answer, Request
from cachelint.request.endings import NO_END, REFUSAL, TOKEN_LIMIT

# A classifier asks for a token or two, and always reaches that limit.
_DELIBERATE_LIMIT = 10


def _wanted_more(hit: Request, origin: Request | None, answer: Answer | None) -> bool:
    limit = hit.settings.get("max_tokens")
    same_limit = origin is None or limit == origin.settings.get("max_tokens")
    return not (same_limit and isinstance(limit, int) and limit <= _DELIBERATE_LIMIT)


def check(pairs: Pairs) -> RuleResult:
    at_limit = pairs.where_answer(lambda answer: answer.ending == TOKEN_LIMIT)
    # A refusal and a broken stream have rules of their own.
    stopped = pairs.where_answer(
        lambda answer: answer.ending not in ("", TOKEN_LIMIT, REFUSAL, NO_END)
    )
    return RuleResult(wrong=stopped | pairs.where_served(_wanted_more, at_limit))


RULE = Rule(
    id="cut-off-answer",
    topic=Topic.UNFIT,
    summary="An answer that a token limit, a filter or a fault cut off was stored and served.",
    fix="Store only answers that ended of their own accord.",
    check=check,
)
