import polars as pl

from cachelint.judge.evidence.documents import Support
from cachelint.judge.pairs import Pairs
from cachelint.judge.rule import Rule, RuleResult, Topic


def check(pairs: Pairs) -> RuleResult:
    def where(support: Support) -> pl.Series:
        return pairs.supports.where(lambda found: found == support)

    # A search can miss a document for the very question that it found it for before.
    lacking = where(Support.LACKING)
    return RuleResult(
        wrong=where(Support.NONE),
        likely=(lacking & pairs.text_differs) | where(Support.UNRELATED),
        unsure=lacking | where(Support.UNKNOWN),
    )


RULE = Rule(
    id="documents-not-in-key",
    topic=Topic.KEY,
    summary="The answer drew on a document that was not retrieved for this request.",
    fix="Embed the question alone, and add the set of retrieved documents to the cache key.",
    check=check,
    order=Rule.AFTER_TEMPLATES + 3,
)
