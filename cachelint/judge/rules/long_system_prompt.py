from cachelint.judge.difference import Difference
from cachelint.judge.rule import Rule, Topic
from cachelint.judge.rules._dominance import dominated


def _mostly_system(difference: Difference) -> bool:
    return not difference.leaves and difference.constant.system >= difference.constant.question


RULE = Rule(
    id="long-system-prompt",
    topic=Topic.EMBEDDING,
    summary="The system prompt crowds the user's text out of the embedding.",
    fix="Embed only the user's text, and put a hash of the system prompt in the cache key.",
    check=lambda pairs: dominated(pairs, _mostly_system),
    explains=True,
    order=12,
)
