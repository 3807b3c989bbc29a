import re

import polars as pl

from cachelint.judge.pairs import Pairs
from cachelint.judge.rule import Rule, RuleResult, Topic
from cachelint.judge.rules._scope import crossed
from cachelint.judge.served import Served
from cachelint.request.canonical import Answer, Request

# An amount, date or number stated as the reader's own, or a greeting by name.
_PERSONAL = (
    r"(?i:\byour (?:\w+ ){0,3}(?:balance|order|account|invoice|bill|booking|appointment"
    r"|salary|payment"
    r"|card|ticket|parcel|flight|results?|address)(?: number| total)?"
    r"(?:(?: is| was|:) (?:currently |now )?(?:[$€£#]|[A-Z]{1,3}[- ]?)?\d[\d,.-]*\d"
    r"|(?: ending| ends)(?: in)? \d| #?\d{3}))"
)
_GREETING = (
    r"^(?:Hi|Hello|Hey|Dear|Thanks|Welcome back),? (?:M[rs]s?\.? )?"
    r"([A-Z][a-z]+)(?: [A-Z][a-z]+)?[,!.]"
)
_NOT_NAMES = "There Customer Team Sir Madam Friend World All Everyone User"


def _states_unsent_figures(hit: Request, origin: Request | None, answer: Answer | None) -> bool:
    """They came from an account that the log does not show."""
    statement = answer and re.search(_PERSONAL + r"\d*", answer.text)
    return bool(statement and re.findall(r"\d+", statement[0])[0] not in hit.whole_text)


def _greets_a_stranger(hit: Request, origin: Request | None, answer: Answer | None) -> bool:
    """By a name that the app added, since the hit's request does not show it."""
    greeting = answer and re.match(_GREETING, answer.text)
    return bool(greeting and greeting[1] not in f"{_NOT_NAMES} {hit.whole_text}")


def _carries_what_is_theirs(pairs: Pairs, among: pl.Series) -> pl.Series:
    def test(number: int, user: str, app: int) -> bool:
        carried, people = pairs.carried.results[number], pairs.evidence.of_app(app).people
        return any(people.belongs_to(value, user) for value in carried.values)

    carries = among & pairs.carried.where(lambda found: found.values)
    return pairs.where_values(
        test, [pairs.carried.numbers, pairs.origin("user"), pairs.app], carries
    )


def check(pairs: Pairs) -> RuleResult:
    if "user" in pairs.traffic.scope:
        return crossed(pairs, "user")
    other = pairs.differs("user")
    from_a_slot = pairs.examine(
        Served.reveals_a_personal_slot, other & pairs.context_differs
    ).where(bool)
    from_an_account = pairs.where_served(
        _states_unsent_figures, pairs.answer_matches(_PERSONAL, other)
    ) | pairs.where_served(_greets_a_stranger, pairs.answer_matches(_GREETING, other))
    # Where the reader supplied the text to work on, "your" and names come from that text.
    from_an_account &= ~pairs.is_strict(from_an_account)
    return RuleResult(wrong=from_a_slot | _carries_what_is_theirs(pairs, other) | from_an_account)


RULE = Rule(
    id="cross-user",
    topic=Topic.SCOPE,
    summary="One user got an answer that was personal to another.",
    fix="Do not cache answers built from account data, or add the user to the cache key.",
    check=check,
    needs=("user",),
    order=2,
)
