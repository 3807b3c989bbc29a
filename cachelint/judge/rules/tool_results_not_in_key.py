from cachelint.judge.rule import Rule, Topic
from cachelint.judge.rules._key import left_out
from cachelint.request.canonical import Request


def _tool_traffic(request: Request) -> object:
    return [(each.text, each.tool_traffic) for each in request.messages if each.tool_traffic]


RULE = Rule(
    id="tool-results-not-in-key",
    topic=Topic.KEY,
    summary="Tool calls or results differed, so an agent was fed its own past.",
    fix="Bypass the cache once a request holds a tool result.",
    check=lambda pairs: left_out(pairs, _tool_traffic),
    order=3,
)
