from cachelint.judge.difference import Difference
from cachelint.judge.rule import Rule, Topic
from cachelint.judge.rules._dominance import dominated


def _mostly_shared_text(difference: Difference) -> bool:
    if difference.leaves or difference.constant.question <= difference.constant.system:
        return False
    if difference.same_workload and difference.ours.has_scaffold:
        return True
    # With no template to go by, a small edit or a long document is the likelier cause.
    return difference.flip is None and difference.constant.share < 1


RULE = Rule(
    id="shared-prefix",
    topic=Topic.EMBEDDING,
    summary="Instructions that every request repeats drown the text that varies.",
    fix="Strip the shared text before embedding, and put a hash of it in the cache key.",
    check=lambda pairs: dominated(pairs, _mostly_shared_text),
    explains=True,
    order=13,
)
