from cachelint.judge.rule import Rule, Topic
from cachelint.judge.rules._scope import crossed

RULE = Rule(
    id="cross-knowledge-version",
    topic=Topic.SCOPE,
    summary="An answer rests on another version of the knowledge base.",
    fix="Add the knowledge version to the cache key.",
    check=lambda pairs: crossed(pairs, "knowledge_version"),
    needs=("knowledge_version",),
    order=6,
)
