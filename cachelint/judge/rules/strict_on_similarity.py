from cachelint.judge.pairs import Pairs, Skip
from cachelint.judge.rule import Rule, RuleResult, Severity, Topic


def check(pairs: Pairs) -> RuleResult:
    if not pairs.settings.strict and "content_class" not in pairs.traffic.logged:
        raise Skip("log the column content_class, or give --strict NAME")
    return RuleResult(noted=pairs.marked_strict & pairs.text_differs)


RULE = Rule(
    id="strict-on-similarity",
    topic=Topic.WORTH,
    summary="Medical, legal, financial or other strict traffic was served on similarity alone.",
    fix="Serve these workloads only when the fingerprint matches.",
    check=check,
    severity=Severity.WARNING,
    explains=True,
    order=49,
)
