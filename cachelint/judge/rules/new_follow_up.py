from cachelint.judge.difference import Difference
from cachelint.judge.pairs import Pairs
from cachelint.judge.rule import Rule, RuleResult, Topic


def _share_a_history(difference: Difference) -> bool:
    ours, theirs = (
        [(each.role, each.text) for each in request.messages[: request.question_index or 0]]
        for request in (difference.hit, difference.origin)
    )
    turns = [[turn for turn in side if turn[0] != "system"] for side in (ours, theirs)]
    return turns[0] == turns[1] and any(role == "assistant" for role, _ in ours)


def check(pairs: Pairs) -> RuleResult:
    return RuleResult(
        wrong=pairs.where_different(_share_a_history, pairs.mismatched & pairs.text_differs)
    )


RULE = Rule(
    id="new-follow-up",
    topic=Topic.EMBEDDING,
    summary="A long shared history drowns the new question at its end.",
    fix="Embed only the last turn, and put a hash of the history in the cache key.",
    check=check,
    explains=True,
    order=10,
)
