from cachelint.judge.pairs import Pairs
from cachelint.judge.rule import Rule, RuleResult, Severity, Topic
from cachelint.text.small_print import small_print_differs


def check(pairs: Pairs) -> RuleResult:
    related = pairs.text_differs & ~pairs.unrelated
    return RuleResult(
        unsure=pairs.where_different(lambda each: small_print_differs(*each.texts), related)
    )


RULE = Rule(
    id="small-print",
    topic=Topic.EMBEDDING,
    summary="The requests differ in letter case, a symbol or their layout, which can matter.",
    fix="Serve such requests only when the fingerprint matches.",
    check=check,
    severity=Severity.NOTE,
)
