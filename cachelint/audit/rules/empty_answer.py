from cachelint.audit.rule import Outcome, Rule, Topic
from cachelint.request.canonical import Answer


def _is_empty(answer: Answer) -> bool:
    return not (answer.text.strip() or answer.tool_calls or answer.error)


RULE = Rule(
    id="empty-answer",
    topic=Topic.UNFIT,
    summary="An empty answer was stored and served.",
    fix="Store only answers that have text or a tool call.",
    check=lambda pairs: Outcome(wrong=pairs.where_answer(_is_empty)),
)
