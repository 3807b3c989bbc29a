import re

from cachelint.judge.pairs import Pairs
from cachelint.judge.rule import Outcome, Rule, Topic
from cachelint.judge.rules._scope import crossed
from cachelint.request.canonical import Answer, Request

# An amount, date or number stated as the reader's own, or a greeting by name.
_PERSONAL = (
    r"(?i:\byour (?:\w+ ){0,3}(?:balance|order|account|invoice|bill|booking|appointment"
    r"|salary|payment"
    r"|card|ticket|parcel|flight|results?|address)(?: number| total)?"
    r"(?:(?: is| was|:) (?:currently |now )?(?:[$€£#]|[A-Z]{1,3}[- ]?)?\d[\d,.-]*\d"
    r"|(?: ending| ends)(?: in)? \d| #?\d{3}))"
)
_GREETING = re.compile(
    r"^(?:Hi|Hello|Hey|Dear|Thanks"
    r"|Welcome back),? (?:M[rs]s?\.? )?([A-Z][a-z]+)(?: [A-Z][a-z]+)?[,!.]"
)
_NOT_NAMES = (
    "There",
    "Customer",
    "Team",
    "Sir",
    "Madam",
    "Friend",
    "World",
    "All",
    "Everyone",
    "User",
)


def _greets_a_stranger(hit: Request, origin: Request | None, answer: Answer | None) -> bool:
    greeting = answer and _GREETING.match(answer.text)
    return bool(greeting and greeting[1] not in _NOT_NAMES and greeting[1] not in hit.whole_text)


def _states_unsent_figures(hit: Request, origin: Request | None, answer: Answer | None) -> bool:
    statement = answer and re.search(_PERSONAL + r"\d*", answer.text)
    return bool(statement and re.findall(r"\d+", statement[0])[0] not in hit.whole_text)


def check(pairs: Pairs) -> Outcome:
    if "user" in pairs.traffic.scope:
        return crossed(pairs, "user")
    other = pairs.differs("user")
    personal = pairs.where_served(
        _greets_a_stranger, other & pairs.answer_matches(_GREETING.pattern)
    ) | pairs.where_served(_states_unsent_figures, other & pairs.answer_matches(_PERSONAL))
    # Where the reader supplied the text to work on, "your" and names come from that text.
    return Outcome(wrong=personal & ~pairs.exacting(personal))


RULE = Rule(
    id="cross-user",
    topic=Topic.SCOPE,
    summary="One user got an answer that was personal to another.",
    fix="Do not cache answers built from account data, or add the user to the cache key.",
    check=check,
    needs=("user",),
    order=2,
)
