from cachelint.judge.difference import Difference
from cachelint.judge.pairs import Pairs
from cachelint.judge.rule import Rule, RuleResult, Topic


def _mostly_documents(difference: Difference) -> bool:
    parts = difference.ours
    return difference.has_parts and sum(map(len, parts.documents)) > 2 * len(parts.text)


def check(pairs: Pairs) -> RuleResult:
    return RuleResult(
        wrong=pairs.where_different(_mostly_documents, pairs.mismatched & pairs.text_differs)
    )


RULE = Rule(
    id="documents-drown-question",
    topic=Topic.EMBEDDING,
    summary="The instructions and retrieved documents drown the question.",
    fix="Embed the question alone, and compare the documents as a set or not at all.",
    check=check,
    explains=True,
    order=10,
)
