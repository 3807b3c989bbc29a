from cachelint.judge.pairs import Pairs
from cachelint.judge.rule import Rule, RuleResult, Topic


def check(pairs: Pairs) -> RuleResult:
    return RuleResult(
        wrong=pairs.where_different(
            lambda each: len(each.categories) > len(each.language_fields), pairs.text_differs
        ),
        unsure=pairs.where_different(lambda each: each.only_stamps_differ, pairs.text_differs),
    )


RULE = Rule(
    id="field-not-in-key",
    topic=Topic.KEY,
    summary="A short field in the prompt's JSON differed, and an embedding barely sees one.",
    fix="Compare short fields exactly, as the extract policy does.",
    check=check,
    order=Rule.AFTER_TEMPLATES + 1,
)
