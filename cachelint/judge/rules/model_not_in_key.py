import polars as pl

from cachelint.judge.pairs import Pairs
from cachelint.judge.rule import Rule, RuleResult, Topic
from cachelint.judge.rules._key import setting_differs
from cachelint.judge.rules._scope import crossed

_THE_CACHE = r"(?i)^\W*(?:\w+[-_ ])?cached?(?:[-_ ]\w+)?\W*$"
_DATE = r"[-@]\d{4}-?\d\d-?\d\d$"


def _is_alias(name: pl.Series, of: pl.Series) -> pl.Series:
    """`gpt-4o` is an alias of `gpt-4o-2024-08-06`, and of `openai/gpt-4o`."""
    undated = of.str.replace(_DATE, "")
    without_provider = undated.str.replace("^[^/]+/", "")
    return ((name == undated) | (name == without_provider)).fill_null(False)


def check(pairs: Pairs) -> RuleResult:
    logged = crossed(pairs, "model")
    asked = pl.Series(
        [str(request.settings.get("model", "")) or None for request in pairs.traffic.requests],
        dtype=pl.String,
    )
    hit_asked, origin_asked = (
        asked.gather(pairs.hit("request")),
        asked.gather(pairs.origin("request")),
    )
    asked_alike = (hit_asked == origin_asked).fill_null(False)
    asked_apart = setting_differs(pairs, "model")

    # No model answers a hit, so its row may name the alias that was asked for, or the cache.
    name = pairs.hit("model")
    names_the_cache = name.str.contains(_THE_CACHE).fill_null(False)
    names_the_request = (name == hit_asked).fill_null(False)
    rows = pairs.traffic.rows
    has_one_model = rows["model"].filter(~rows["cache_hit"]).drop_nulls().n_unique() == 1
    is_same = asked_alike & (names_the_cache | names_the_request)
    is_same |= ~asked_apart & (
        _is_alias(name, pairs.origin("model")) | (names_the_cache & has_one_model)
    )
    may_be_same = asked_alike | (names_the_cache & ~asked_apart)

    # Under one logged name, two names in the bodies may be aliases, or may not.
    return RuleResult(
        wrong=logged.wrong & ~is_same & ~may_be_same,
        unsure=(logged.wrong & ~is_same & may_be_same)
        | (logged.unsure & ~asked_alike)
        | asked_apart,
    )


RULE = Rule(
    id="model-not-in-key",
    topic=Topic.KEY,
    summary="A request for one model got another model's answer.",
    fix="Add the model to the cache key.",
    check=check,
    needs=("model",),
    order=1,
)
