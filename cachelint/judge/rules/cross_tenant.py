from cachelint.judge.rule import Rule, Topic
from cachelint.judge.rules._scope import crossed

RULE = Rule(
    id="cross-tenant",
    topic=Topic.SCOPE,
    summary="One tenant got an answer written for another.",
    fix="Add the tenant to the cache key, then flush the cache.",
    check=lambda pairs: crossed(pairs, "tenant"),
    needs=("tenant",),
    order=1,
)
