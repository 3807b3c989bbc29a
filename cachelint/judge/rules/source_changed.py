import polars as pl

from cachelint.judge.pairs import Pairs, Skip
from cachelint.judge.rule import Rule, RuleResult, Topic
from cachelint.judge.rules._events import happened_since_origin
from cachelint.judge.settings import read_events


def check(pairs: Pairs) -> RuleResult:
    if pairs.settings.changes is None:
        raise Skip("give --changes FILE")
    changes = read_events(pairs.settings.changes, "source_id")
    sources = pl.select(
        pl.coalesce(pairs.origin("source_ids"), pairs.hit("source_ids"))
    ).to_series()
    return RuleResult(wrong=happened_since_origin(pairs, changes, "source_id", sources))


RULE = Rule(
    id="source-changed",
    topic=Topic.STALE,
    summary="An answer was served after a source that it rests on had changed.",
    fix="Tag each entry with its source ids, and evict by tag when a source changes.",
    check=check,
    needs=("source_ids", "timestamp"),
    order=2,
)
