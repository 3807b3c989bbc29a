from datetime import timedelta

from cachelint.judge.pairs import Pairs
from cachelint.judge.rule import Rule, RuleResult, Severity, Topic

_KEPT_LONG = timedelta(hours=1)
_NON_ANSWER = (
    r"(?i)^\W*(?:(?:I'm |I am )?sorry,? (?:but )?|unfortunately,? |I'm afraid )?"
    r"(?:I (?:do not|don['’]t) (?:know|have (?:that|this|enough|any|the) (?:information|answer))"
    r"|I(?: am|['’]m) not sure|I (?:could not|couldn['’]t|cannot|can['’]t"
    r"|was unable to) (?:find|answer)"
    r"|(?:let me|I will|I['’]ll|I am|I['’]m) (?:transfer|connect|hand|pass)\w* you)(?s:.{0,120})$"
)


def check(pairs: Pairs) -> RuleResult:
    # A translation or a rewrite of "I don't know" is an answer.
    says_so = pairs.answer_matches(_NON_ANSWER)
    gave_up = (says_so & ~pairs.is_strict(says_so)) | pairs.origin("handoff").fill_null(False)
    return RuleResult(wrong=gave_up & (pairs.age > _KEPT_LONG).fill_null(False))


RULE = Rule(
    id="non-answer-cached",
    topic=Topic.UNFIT,
    summary='An "I don\'t know" or a hand-off was still served after an hour.',
    fix="Do not store these, or let them expire in minutes.",
    check=check,
    severity=Severity.WARNING,
    needs=("timestamp",),
)
