from cachelint.judge.difference import Difference
from cachelint.judge.rule import Rule, RuleResult, Topic


def _media_differs(difference: Difference) -> bool:
    ours, theirs = (
        [item for each in request.messages for item in each.media]
        for request in (difference.hit, difference.origin)
    )
    return ours != theirs


RULE = Rule(
    id="media-not-in-key",
    topic=Topic.KEY,
    summary="The answer was about another image, recording or file.",
    fix="Add a hash of each attachment to the cache key.",
    check=lambda pairs: RuleResult(wrong=pairs.where_different(_media_differs)),
    order=7,
)
