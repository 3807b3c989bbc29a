from cachelint.judge.pairs import Pairs
from cachelint.judge.rule import Rule, RuleResult, Topic
from cachelint.judge.rules._scope import crossed
from cachelint.log.schema.fields import SCOPE_FIELDS


def check(pairs: Pairs) -> RuleResult:
    return crossed(
        pairs, *(name for name in pairs.traffic.scope if name not in (*SCOPE_FIELDS, "user"))
    )


RULE = Rule(
    id="cross-scope",
    topic=Topic.SCOPE,
    summary="An answer crossed a column named with --scope.",
    fix="Add that column to the cache key.",
    check=check,
    order=4,
)
