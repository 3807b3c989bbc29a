from cachelint.judge.pairs import Pairs
from cachelint.judge.rule import Rule, RuleResult, Topic
from cachelint.judge.rules._key import left_out


def check(pairs: Pairs) -> RuleResult:
    # Its slots and documents, and any question that it holds, are judged on their own.
    differs = pairs.where_different(
        lambda each: each.ours.system_template != each.theirs.system_template
    )
    prompts = left_out(pairs, lambda request: request.system_text, differs)
    return RuleResult(wrong=prompts.wrong, unsure=differs)


RULE = Rule(
    id="system-prompt-not-in-key",
    topic=Topic.KEY,
    summary="The answer was written under another system prompt.",
    fix="Add a hash of the system prompt to the cache key.",
    check=check,
    order=5,
)
