from collections import Counter

from cachelint.judge.difference import Difference
from cachelint.judge.pairs import Pairs
from cachelint.judge.rule import Rule, RuleResult, Topic


def check(pairs: Pairs) -> RuleResult:
    flips: Counter[str] = Counter()

    def flipped(difference: Difference) -> bool:
        flips.update(filter(None, [difference.flip]))
        return difference.flip is not None

    found = pairs.where_different(flipped, pairs.mismatched & pairs.text_differs & ~pairs.unrelated)
    kinds = ", ".join(f"{kind} {count:,}" for kind, count in sorted(flips.items()))
    return RuleResult(wrong=found, detail=kinds and f"Distinct pairs by what changed: {kinds}.")


RULE = Rule(
    id="flipped-meaning",
    topic=Topic.EMBEDDING,
    summary="A negation, number, name or word order changed the meaning, but not the embedding.",
    fix="Check a fingerprint or ask a verifier before serving. No threshold separates these.",
    check=check,
    explains=True,
    order=34,
)
