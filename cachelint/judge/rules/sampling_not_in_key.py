from cachelint.judge.pairs import Pairs
from cachelint.judge.rule import Rule, RuleResult, Topic
from cachelint.judge.rules._key import setting_differs
from cachelint.request.canonical import Answer, Request
from cachelint.request.max_age import CACHE_CONTROLS


def _other_settings(request: Request) -> object:
    # The model has a rule of its own, and a token limit matters only if it is reached.
    settings = {
        name: value
        for name, value in request.settings.items()
        if name not in ("max_tokens", "model", *CACHE_CONTROLS)
    }
    return settings, [each.extra for each in request.messages if each.extra]


def _breaks_the_limits(hit: Request, origin: Request | None, answer: Answer | None) -> bool:
    if answer is None:
        return False
    stops, limit = hit.settings.get("stop"), hit.settings.get("max_tokens")
    if isinstance(stops, list) and any(str(stop) in answer.text for stop in stops):
        return True
    fewest_tokens = (answer.output_tokens or len(answer.text.split())) / max(len(answer.texts), 1)
    return isinstance(limit, int) and fewest_tokens > limit


def _may_reach_the_limit(hit: Request, origin: Request | None, answer: Answer | None) -> bool:
    if answer is None:
        return True
    limit = hit.settings.get("max_tokens")
    most_tokens = (
        answer.output_tokens or len((answer.text + "".join(answer.tool_calls)).encode()) / 2
    )
    return limit is not None and not (isinstance(limit, int) and most_tokens <= limit)


def check(pairs: Pairs) -> RuleResult:
    broken = pairs.where_served(_breaks_the_limits, setting_differs(pairs, "max_tokens", "stop"))
    return RuleResult(
        wrong=setting_differs(pairs, "n", "logprobs", "top_logprobs") | broken,
        unsure=pairs.where_different(
            lambda each: _other_settings(each.hit) != _other_settings(each.origin)
        )
        | pairs.where_served(_may_reach_the_limit, setting_differs(pairs, "max_tokens")),
    )


RULE = Rule(
    id="sampling-not-in-key",
    topic=Topic.KEY,
    summary="The answer was written under other sampling settings or unknown fields.",
    fix="Add every request field that is not known to be harmless to the cache key.",
    check=check,
    order=8,
)
