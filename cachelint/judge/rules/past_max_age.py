import polars as pl

from cachelint.judge.pairs import MissingColumns, Pairs, Skip
from cachelint.judge.rule import Rule, RuleResult, Topic


def check(pairs: Pairs) -> RuleResult:
    limits = {name.lower(): age for name, age in pairs.settings.max_age.items()}
    if not limits:
        raise Skip("give --max-age CLASS=SPAN")
    default = limits.pop("default", None)
    if default is None and "content_class" not in pairs.traffic.logged:
        raise MissingColumns("content_class")
    content_class = (
        pairs.origin("content_class").fill_null(pairs.hit("content_class")).str.to_lowercase()
    )
    limit = content_class.fill_null("").replace_strict(
        limits | {"": default}, default=default, return_dtype=pl.Duration("us")
    )
    expired = (pairs.age > limit).fill_null(False)
    return RuleResult(wrong=expired, unsure=limit.is_not_null() & pairs.age.is_null())


RULE = Rule(
    id="past-max-age",
    topic=Topic.STALE,
    summary="An answer was older than its content class allows.",
    fix="Set each entry's time to live from its content class.",
    check=check,
    needs=("timestamp",),
    order=3,
)
