from cachelint.judge.pairs import Pairs
from cachelint.judge.rule import Outcome, Rule, Topic
from cachelint.request.canonical import Answer, Request

# A classifier asks for a token or two, and always reaches that limit.
_DELIBERATE_LIMIT = 10


def _wanted_more(hit: Request, origin: Request | None, answer: Answer | None) -> bool:
    limit = hit.settings.get("max_tokens")
    same_limit = origin is None or limit == origin.settings.get("max_tokens")
    return not (same_limit and isinstance(limit, int) and limit <= _DELIBERATE_LIMIT)


def check(pairs: Pairs) -> Outcome:
    return Outcome(
        wrong=pairs.where_served(_wanted_more, pairs.where_answer(lambda answer: answer.cut_off))
    )


RULE = Rule(
    id="cut-off-answer",
    topic=Topic.UNFIT,
    summary="An answer that a token limit or a filter cut off was stored and served.",
    fix="Store only answers that ended of their own accord.",
    check=check,
)
