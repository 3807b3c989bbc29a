from cachelint.judge.rule import Rule, RuleResult, Topic

RULE = Rule(
    id="different-meaning",
    topic=Topic.EMBEDDING,
    summary="The requests look alike, but need different answers.",
    fix="Raise the threshold or add a check before serving; `cachelint overlap` shows which helps.",
    check=lambda pairs: RuleResult(wrong=pairs.mismatched),
    explains=True,
    order=Rule.LAST_RESORT + 2,
)
