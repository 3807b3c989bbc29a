from cachelint.judge.difference import Difference
from cachelint.judge.pairs import Pairs
from cachelint.judge.rule import Rule, RuleResult, Topic
from cachelint.judge.rules._key import left_out, setting_differs
from cachelint.request.canonical import Request
from cachelint.templates.parts import EARLIER, Role


def _other_turns(request: Request) -> object:
    question = request.question_index
    return [
        (index > (question or 0), each.role, each.text)
        for index, each in enumerate(request.messages)
        if each.role != "system" and index != question and not each.tool_traffic
    ]


def _may_differ_in_history(difference: Difference) -> bool:
    """A message that holds retrieved documents is no turn of a conversation."""
    ours, theirs = difference.ours, difference.theirs
    return ours.roles.get(EARLIER) != Role.DOCUMENTS or ours.frame != theirs.frame


def check(pairs: Pairs) -> RuleResult:
    turns = left_out(pairs, _other_turns, pairs.where_different(_may_differ_in_history))
    # These stand for turns that the provider keeps.
    elsewhere = setting_differs(pairs, "previous_response_id", "conversation", "cachedContent")
    return RuleResult(wrong=turns.wrong | elsewhere, unsure=turns.unsure)


RULE = Rule(
    id="history-not-in-key",
    topic=Topic.KEY,
    summary="An answer from one conversation was served in another.",
    fix="Add a hash of the earlier turns to the cache key, or cache first turns only.",
    check=check,
    order=4,
)
