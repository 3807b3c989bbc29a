from cachelint.judge.rule import Outcome, Rule, Topic

RULE = Rule(
    id="unrelated-request",
    topic=Topic.EMBEDDING,
    summary="The request has next to nothing in common with the one that was answered.",
    fix=(
        "Check what is embedded, the threshold, and that stored vectors come from today's embedder."
    ),
    check=lambda pairs: Outcome(wrong=pairs.unrelated),
    order=Rule.LAST_RESORT,
)
