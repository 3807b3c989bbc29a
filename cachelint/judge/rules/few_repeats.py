import polars as pl

from cachelint.judge.pairs import Pairs
from cachelint.judge.rule import Rule, RuleResult, Severity, Topic
from cachelint.judge.rules._workloads import about, workload_counts

_MIN_REQUESTS = 100
_FEW = 0.02


def check(pairs: Pairs) -> RuleResult:
    requests = pl.col("requests")
    reusable = pl.max_horizontal(requests - pl.col("distinct"), "useful_hits")
    return about(
        pairs, workload_counts(pairs).filter(requests >= _MIN_REQUESTS, reusable < _FEW * requests)
    )


RULE = Rule(
    id="few-repeats",
    topic=Topic.WORTH,
    summary="A workload almost never repeats, so caching it brings risk and no saving.",
    fix="Turn the cache off for it.",
    check=check,
    severity=Severity.NOTE,
    explains=True,
)
