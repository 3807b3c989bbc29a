from cachelint.judge.pairs import Pairs
from cachelint.judge.rule import Outcome, Rule, Topic
from cachelint.judge.unrelated import Relation


def check(pairs: Pairs) -> Outcome:
    shares_little = pairs.relation >= Relation.LITTLE_SHARED
    # In a strict workload even a paraphrase needs its own answer.
    likely = (pairs.relation == Relation.LIKELY_UNRELATED) | pairs.is_strict(shares_little)
    return Outcome(wrong=pairs.relation == Relation.UNRELATED, likely=likely)


RULE = Rule(
    id="unrelated-request",
    topic=Topic.EMBEDDING,
    summary="The request has next to nothing in common with the one that was answered.",
    fix=(
        "Check what is embedded, the threshold, and that stored vectors come from today's embedder."
    ),
    check=check,
    order=Rule.LAST_RESORT,
)
