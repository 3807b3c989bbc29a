from cachelint.judge.pairs import Pairs
from cachelint.judge.rule import Rule, RuleResult, Topic
from cachelint.judge.rules._key import left_out
from cachelint.judge.served import Served
from cachelint.request.canonical import Request
from cachelint.text.terms import terms_of

_FEWEST_TERMS_DRAWN = 8


def _tool_traffic(request: Request) -> list[object]:
    return [(each.text, each.tool_traffic) for each in request.messages if each.tool_traffic]


def _results_hold_the_answer(served: Served) -> bool:
    """As when a search is worded differently, or ranks the same pages in another order."""
    difference, answer, _ = served
    ours, theirs = (_tool_traffic(each) for each in (difference.hit, difference.origin))
    if len(ours) != len(theirs):
        return False
    our_terms, their_terms = (terms_of(str(each)) for each in (ours, theirs))
    drawn = terms_of(answer or "") & their_terms
    # In a short result, the one word that differs is what the answer turns on.
    return len(drawn) >= _FEWEST_TERMS_DRAWN and drawn <= our_terms


def check(pairs: Pairs) -> RuleResult:
    found = left_out(pairs, _tool_traffic)
    held = pairs.examine(_results_hold_the_answer, found.wrong).where(bool)
    return RuleResult(wrong=found.wrong & ~held, unsure=found.unsure)


RULE = Rule(
    id="tool-results-not-in-key",
    topic=Topic.KEY,
    summary="Tool calls or results differed, so an agent was fed its own past.",
    fix="Bypass the cache once a request holds a tool result.",
    check=check,
    order=3,
)
