from cachelint.judge.pairs import Pairs
from cachelint.judge.rule import Outcome, Rule, Topic

# A body that is nothing but an error. An answer that explains one is fine.
_BARE_ERROR = (
    r"(?i)^\s*(?:(?:\w+\.)*\w+(?:Error|Exception): .{0,300}|Error code: [45]\d\d.{0,400}"
    r"|(?:Error:? )?(?:[45]\d\d:? )?(?:Internal Server Error|Bad Gateway|Service Unavailable"
    r"|Gateway Time-?out|Too Many Requests|Rate limit (?:exceeded|reached)|Request timed out)\W*)$"
)


def check(pairs: Pairs) -> Outcome:
    bare = pairs.answer_matches(_BARE_ERROR) & ~pairs.question_matches(
        r"(?i)error|exception|\b[45]\d\d\b|raise"
    )
    return Outcome(wrong=pairs.where_answer(lambda answer: answer.error) | bare)


RULE = Rule(
    id="error-cached",
    topic=Topic.UNFIT,
    summary="An error was stored and served as an answer.",
    fix="Store only successful responses.",
    check=check,
)
