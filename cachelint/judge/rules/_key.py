from collections.abc import Callable

import polars as pl

from cachelint.judge.difference import without_stamps
from cachelint.judge.pairs import Pairs
from cachelint.judge.rule import RuleResult
from cachelint.request.canonical import Request
from cachelint.request.embedded_json import dump_json


def left_out(
    pairs: Pairs, part: Callable[[Request], object], among: pl.Series | None = None
) -> RuleResult:
    """Wrong where a part of two requests differs; unsure if only in a clock time or random id."""
    differs = pairs.where_different(lambda each: part(each.hit) != part(each.origin), among)
    beyond_stamps = pairs.where_different(
        lambda each: (
            without_stamps(dump_json(part(each.hit)))
            != without_stamps(dump_json(part(each.origin)))
        ),
        differs,
    )
    return RuleResult(wrong=beyond_stamps, unsure=differs)


def setting_differs(pairs: Pairs, *names: str) -> pl.Series:
    return pairs.where_different(
        lambda each: any(
            each.hit.settings.get(name) != each.origin.settings.get(name) for name in names
        ),
        pairs.settings_differ,
    )
