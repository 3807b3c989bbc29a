from cachelint.judge.pairs import Pairs
from cachelint.judge.rule import Rule, RuleResult, Topic
from cachelint.request.canonical import Answer, Request

_SHORTEST_TELLING_COPY = 12


def _copies_a_tool(request: Request | None, answer: Answer | None) -> bool:
    if request is None or answer is None or len(answer.text) < _SHORTEST_TELLING_COPY:
        return False
    return any(
        each.role in ("tool", "function") and each.sent_text.strip() == answer.text.strip()
        for each in request.messages
    )


def check(pairs: Pairs) -> RuleResult:
    uses_tools = pairs.where_request(lambda request: len(request.messages) > 2) | pairs.differs(
        "request_key"
    )
    copied = pairs.where_served(
        lambda hit, origin, answer: _copies_a_tool(origin, answer), uses_tools
    )
    brought_it = pairs.where_served(lambda hit, origin, answer: _copies_a_tool(hit, answer), copied)
    marked = (
        pairs.origin("content_class")
        .str.contains(r"(?i)^tool([-_ ]?(result|output))?$")
        .fill_null(False)
    )
    return RuleResult(wrong=(copied & ~brought_it) | marked, noted=copied)


RULE = Rule(
    id="tool-result-cached",
    topic=Topic.UNFIT,
    summary="A tool's live output was stored as an answer.",
    fix="Do not cache tool results, or cache them beside the tool, with its own expiry.",
    check=check,
)
