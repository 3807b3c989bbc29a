from cachelint.judge.rule import Rule, Topic
from cachelint.judge.rules._scope import crossed

RULE = Rule(
    id="cross-locale",
    topic=Topic.SCOPE,
    summary="An answer written for one locale was served in another.",
    fix="Add the locale to the cache key.",
    check=lambda pairs: crossed(pairs, "locale"),
    needs=("locale",),
    order=5,
)
