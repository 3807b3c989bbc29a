from cachelint.judge.pairs import MissingColumns, Pairs, Skip
from cachelint.judge.rule import Rule, RuleResult, Topic
from cachelint.judge.rules._events import happened_since_origin
from cachelint.judge.settings import read_events


def check(pairs: Pairs) -> RuleResult:
    if pairs.settings.erasures is None:
        raise Skip("give --erasures FILE")
    erasures = read_events(pairs.settings.erasures, "user", "user_id", "conversation_id")
    wrong = pairs.none
    for header in erasures.drop("time").columns:
        field = header.replace("user_id", "user")
        if field not in pairs.traffic.logged and erasures[header].count():
            raise MissingColumns(field)
        wrong = wrong | happened_since_origin(pairs, erasures, header, pairs.origin(field))
    return RuleResult(wrong=wrong)


RULE = Rule(
    id="served-after-erasure",
    topic=Topic.STALE,
    summary="An answer was served after its user or conversation had been erased.",
    fix="Tag each entry with its user and conversation, and make erasure evict by tag.",
    check=check,
    needs=("timestamp",),
    order=1,
)
