import polars as pl

from cachelint.judge.pairs import Pairs
from cachelint.judge.rule import Outcome, Rule, Severity, Topic
from cachelint.text.personal_data import MAY_HOLD, find_personal_data


def check(pairs: Pairs) -> Outcome:
    # Misses are embedded too, and it is their vectors that stay in the cache.
    traffic = pairs.traffic
    numbers = traffic.rows.filter("selected")["request"].drop_nulls().unique()
    texts = pl.Series([traffic.extractions[at].text for at in numbers], dtype=pl.String)
    suspect = texts.str.contains(MAY_HOLD)
    holders = [
        at
        for at, text in zip(numbers.filter(suspect), texts.filter(suspect), strict=True)
        if any(find_personal_data(text))
    ]
    return Outcome(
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
