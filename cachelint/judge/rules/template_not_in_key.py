from cachelint.judge.difference import Difference
from cachelint.judge.pairs import Pairs
from cachelint.judge.rule import Rule, RuleResult, Topic

# People often start a question alike, but never for this long.
_SHORTEST_TEMPLATE = 100


def _have_other_templates(difference: Difference) -> bool:
    if difference.same_workload:
        return False
    sides = ((difference.hit, difference.ours), (difference.origin, difference.theirs))
    return all(
        parts.has_scaffold
        and len(request.question) - len(parts.variable_text) - sum(map(len, parts.documents))
        >= _SHORTEST_TEMPLATE
        for request, parts in sides
    )


def check(pairs: Pairs) -> RuleResult:
    same_system = pairs.where_different(
        lambda each: each.ours.system_template == each.theirs.system_template, pairs.text_differs
    )
    return RuleResult(likely=pairs.where_different(_have_other_templates, same_system))


RULE = Rule(
    id="template-not-in-key",
    topic=Topic.KEY,
    summary="The answer was written under other instructions in the user's message.",
    fix="Add a hash of the template to the cache key.",
    check=check,
    order=5,
)
