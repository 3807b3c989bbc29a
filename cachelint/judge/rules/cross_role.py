from cachelint.judge.rule import Rule, Topic
from cachelint.judge.rules._scope import crossed

RULE = Rule(
    id="cross-role",
    topic=Topic.SCOPE,
    summary="An answer written for one role was served to another.",
    fix="Add the role or permission set to the cache key.",
    check=lambda pairs: crossed(pairs, "role"),
    needs=("role",),
    order=3,
)
