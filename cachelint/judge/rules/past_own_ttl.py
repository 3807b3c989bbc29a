import polars as pl

from cachelint.judge.pairs import Pairs
from cachelint.judge.rule import Rule, RuleResult, Topic
from cachelint.request.max_age import age_limits

# Many logs round their times to the second.
_CLOCK_SECONDS = 1


def check(pairs: Pairs) -> RuleResult:
    requests = pairs.traffic.requests
    # Requests with equal settings share one dictionary of them.
    distinct = {id(request.settings): request.settings for request in requests}
    found = {key: age_limits(settings) for key, settings in distinct.items()}
    limits = [found[id(request.settings)] for request in requests]
    accepts = pl.Series([each.accepts for each in limits], dtype=pl.Float64)
    keeps = pl.Series([each.keeps for each in limits], dtype=pl.Float64)
    hit, origin = pairs.hit("request"), pairs.origin("request")
    limit = pl.select(
        pl.min_horizontal(accepts.gather(hit), keeps.gather(hit), keeps.gather(origin))
    ).to_series()

    # An entry is written when its origin has been answered, not when it was asked.
    writing = pairs.origin("latency_ms").fill_null(0) / 1000
    age = pairs.age.dt.total_milliseconds() / 1000 - writing - _CLOCK_SECONDS
    age_is_unknown = age.is_null() | ~pairs.frame["origin_known"]
    return RuleResult(
        wrong=(age > limit).fill_null(False), unsure=limit.is_not_null() & age_is_unknown
    )


RULE = Rule(
    id="past-own-ttl",
    topic=Topic.STALE,
    summary="An answer was older than the request's own limit allows.",
    fix="Honour each request's time to live and maximum age.",
    check=check,
    order=3,
)
