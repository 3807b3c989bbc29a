import polars as pl

from cachelint.judge.pairs import Pairs
from cachelint.judge.rule import Rule, RuleResult, Severity, Topic
from cachelint.judge.rules._workloads import about, workload_counts

_MIN_REQUESTS = 20


def check(pairs: Pairs) -> RuleResult:
    requests = pl.col("requests")
    reusable = pl.max_horizontal(requests - pl.col("distinct"), "useful_hits")
    loses_money = reusable * pl.col("cost") < requests * pairs.settings.lookup_cost
    return about(
        pairs, workload_counts(pairs).filter(requests >= _MIN_REQUESTS, reusable > 0, loses_money)
    )


RULE = Rule(
    id="cheap-prompts",
    topic=Topic.WORTH,
    summary="Looking these prompts up costs more than the hits save.",
    fix="Use an exact-match cache for them, or none. Set your own price with --lookup-cost.",
    check=check,
    severity=Severity.NOTE,
    needs=("cost_usd",),
    explains=True,
)
