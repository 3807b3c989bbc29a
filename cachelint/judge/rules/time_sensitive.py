from datetime import timedelta

from cachelint.judge.pairs import Pairs
from cachelint.judge.rule import Rule, RuleResult, Severity, Topic

_NOW = (
    r"(?i)\b(?:today|tonight|tomorrow|yesterday|right now|now|current(?:ly)?|latest"
    r"|this (?:morning|evening|week))\b"
)
_MOVING = (
    r"(?i)\b(?:weather|forecast|temperature|prices?|costs?|trading|exchange rates?"
    r"|stocks?|news|headlines"
    r"|scores?|traffic|open|available|specials?|menu|date|day is it)\b"
)
_ALWAYS_MOVING = (
    r"(?i)\b(?:in stock|(?:stock|share) price|what time is it|what day is it"
    r"|weather (?:like )?in)\b"
)
_NOTED_AFTER = timedelta(hours=1)
_WRONG_AFTER = timedelta(hours=24)
_LONGEST_QUESTION = 300


def check(pairs: Pairs) -> RuleResult:
    moving = pairs.question_matches(_MOVING)
    dated = pairs.question_matches(_NOW, moving) | pairs.question_matches(_ALWAYS_MOVING)
    asks = pairs.where_request(lambda request: len(request.question) <= _LONGEST_QUESTION, dated)
    old = (asks & ~pairs.is_strict(asks) & (pairs.age > _NOTED_AFTER)).fill_null(False)
    other_day = pairs.hit("timestamp").dt.date() != pairs.origin("timestamp").dt.date()
    names_the_day = pairs.question_matches(r"(?i)\b(?:today|tonight|tomorrow|yesterday)\b", old)
    # "Open Rates in the app" stays true; only a figure or a state goes out of date.
    is_advice = pairs.question_matches(
        r"(?i)^(?:how (?:do|can|to)|where|why|can i|is it possible)\b", old
    )
    expired = (pairs.age > _WRONG_AFTER) | (names_the_day & other_day)
    return RuleResult(wrong=old & ~is_advice & expired.fill_null(False), noted=old & ~is_advice)


RULE = Rule(
    id="time-sensitive",
    topic=Topic.STALE,
    summary="A question about today, prices or stock got an old answer.",
    fix="Bypass the cache for such questions, or let their answers expire in minutes.",
    check=check,
    severity=Severity.WARNING,
    needs=("timestamp",),
    order=4,
)
