from cachelint.judge.pairs import Pairs
from cachelint.judge.rule import Rule, RuleResult, Severity, Topic
from cachelint.request.canonical import Request
from cachelint.text.matching import matches
from cachelint.text.personal_data import MAY_HOLD, UNPROVEN_KINDS, find_personal_data


def _holds_private_data(text: str, request: Request) -> bool:
    """An address or number that the system prompt gives is the company's own."""
    return any(
        found.kind not in UNPROVEN_KINDS or found.text not in request.system_text
        for found in find_personal_data(text)
    )


def check(pairs: Pairs) -> RuleResult:
    # Misses are embedded too, and it is their vectors that stay in the cache.
    traffic = pairs.traffic
    numbers = traffic.rows.filter("selected")["request"].drop_nulls().unique()
    suspect = matches((traffic.extractions[at].text for at in numbers), MAY_HOLD)
    holders = [
        at
        for at in numbers.filter(suspect)
        if _holds_private_data(traffic.extractions[at].text, traffic.requests[at])
    ]
    return RuleResult(
        noted=pairs.hit("request").is_in(holders).fill_null(False),
        detail=f"Distinct requests that hold some, misses included: {len(holders):,}."
        if holders
        else "",
    )


RULE = Rule(
    id="personal-data-embedded",
    topic=Topic.UNFIT,
    summary="Personal data or a secret is in the text that gets embedded.",
    fix=(
        "Mask it before embedding, or do not cache these requests: text can be recovered "
        "from vectors."
    ),
    check=check,
    severity=Severity.WARNING,
    explains=True,
)
