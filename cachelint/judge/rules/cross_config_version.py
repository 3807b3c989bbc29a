from cachelint.judge.rule import Rule, Topic
from cachelint.judge.rules._scope import crossed

RULE = Rule(
    id="cross-config-version",
    topic=Topic.SCOPE,
    summary="An answer was written under another configuration version.",
    fix="Add the configuration version to the cache key.",
    check=lambda pairs: crossed(pairs, "config_version"),
    needs=("config_version",),
    order=7,
)
