from cachelint.judge.evidence.slots import Reach
from cachelint.judge.pairs import Pairs
from cachelint.judge.rule import Rule, RuleResult, Topic
from cachelint.templates.parts import stored_name

_REACHING = {Reach.CARRIED, Reach.FOLLOWED, Reach.FIGURES}


def check(pairs: Pairs) -> RuleResult:
    reaches = pairs.reaches
    gaps = {name for each in reaches.results for name in each if each[name] in _REACHING}
    names = sorted(map(stored_name, gaps))
    return RuleResult(
        wrong=reaches.where(lambda each: _REACHING & {*each.values()}),
        unsure=reaches.where(lambda each: Reach.UNKNOWN in each.values()),
        detail=f"Slots that reached an answer: {', '.join(names)}." if names else "",
    )


RULE = Rule(
    id="slot-not-in-key",
    topic=Topic.KEY,
    summary="The answer was written for another value of a slot, such as a date, name or plan.",
    fix="Add that slot to the cache key, or do not store answers that repeat its value.",
    check=check,
    order=Rule.AFTER_TEMPLATES + 2,
)
