from cachelint.judge.evidence.documents import Support
from cachelint.judge.rule import Rule, RuleResult, Topic

RULE = Rule(
    id="document-changed",
    topic=Topic.STALE,
    summary="The answer drew on a retrieved document whose text has changed since.",
    fix="Add the set of retrieved documents to the cache key, or evict when one changes.",
    check=lambda pairs: RuleResult(
        wrong=pairs.supports.where(lambda found: found == Support.EDITED)
    ),
    order=2,
)
