from cachelint.judge.evidence.documents import Support
from cachelint.judge.pairs import Pairs
from cachelint.judge.rule import Rule, RuleResult, Topic
from cachelint.judge.served import Served
from cachelint.judge.unrelated import Relation


def _has_many_answers(served: Served) -> bool:
    return not served.evidence.strictness.has_few_forms


def check(pairs: Pairs) -> RuleResult:
    usual = pairs.relation == Relation.LIKELY_UNRELATED
    # Where answers take a few forms, many good paraphrases share no word.
    usual &= pairs.examine(_has_many_answers, usual).where(bool)
    # In a strict workload even a paraphrase needs its own answer.
    strict = pairs.is_strict(pairs.relation == Relation.LITTLE_SHARED)
    usual |= pairs.relation == Relation.ON_A_COLLAPSED_ENTRY
    # A search that finds the answer's source for both questions shows that they are related.
    usual &= ~pairs.supports.where(lambda support: support == Support.HELD)
    may_be_lucky = (pairs.relation == Relation.UNRELATED) & ~pairs.proven_unrelated
    return RuleResult(wrong=pairs.proven_unrelated, likely=usual | strict | may_be_lucky)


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
