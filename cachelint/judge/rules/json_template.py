from cachelint.judge.rule import Rule, Topic
from cachelint.judge.rules._dominance import dominated

RULE = Rule(
    id="json-template",
    topic=Topic.EMBEDDING,
    summary="A constant JSON scaffold drowns the text that varies.",
    fix="Embed only the fields that vary, and compare the rest exactly.",
    check=lambda pairs: dominated(pairs, lambda each: each.leaves),
    explains=True,
    order=11,
)
