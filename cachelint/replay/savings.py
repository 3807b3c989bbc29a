"""What a replay's hits would have cost, had the model answered them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import polars as pl

from cachelint.errors import InputError
from cachelint.judge.judge import WRONG, Judge
from cachelint.log.traffic import Traffic

ANY_MODEL = "*"
_TOKENS_A_PRICE = 1_000_000


class Price(NamedTuple):
    """In dollars for a million tokens."""

    input: float
    output: float


Prices = Mapping[str, Price]
"""By model, with `ANY_MODEL` for the rest."""


@dataclass(frozen=True)
class Savings:
    """Wrong hits save nothing. A figure is `None` where the log does not hold what it needs."""

    usd: float | None
    usd_without_cache: float | None
    tokens: int | None
    lookups_usd: float
    unpriced_requests: int

    @property
    def pays_for_lookups(self) -> bool:
        """Assumed, unless every request has a cost."""
        return self.usd is None or self.unpriced_requests > 0 or self.usd > self.lookups_usd


class Costs:
    def __init__(self, judge: Judge, prices: Prices | None = None) -> None:
        self._fresh = _fresh_costs(judge.traffic, prices or {})
        self._lookup_cost = judge.settings.lookup_cost

    def savings(self, rows: pl.Series, verdicts: pl.DataFrame) -> Savings:
        """`rows` are the requests that were replayed, and `verdicts` are of the hits among them."""
        replayed = self._fresh[rows]
        saved = self._fresh[verdicts.filter(pl.col("verdict") != WRONG)["hit"]]
        has_costs, has_tokens = replayed["usd"].count() > 0, replayed["tokens"].count() > 0
        return Savings(
            usd=round(float(saved["usd"].sum()), 6) if has_costs else None,
            usd_without_cache=round(float(replayed["usd"].sum()), 6) if has_costs else None,
            tokens=round(float(saved["tokens"].sum())) if has_tokens else None,
            lookups_usd=round(len(rows) * self._lookup_cost, 6),
            unpriced_requests=replayed["usd"].null_count(),
        )


def _fresh_costs(traffic: Traffic, prices: Prices) -> pl.DataFrame:
    """For each row, the `usd` and `tokens` of a fresh answer."""
    usage = pl.DataFrame(
        [(each.input_tokens, each.output_tokens) for each in traffic.answers],
        {"input": pl.Float64, "output": pl.Float64},
        orient="row",
    )
    rows = traffic.rows.select("model", "request_key", "cache_hit", "cost_usd").with_columns(
        traffic.workloads, *(column.gather(traffic.rows["answer_number"]) for column in usage)
    )
    # A gateway that does not know a model's price logs a cost of 0.
    logged = pl.col("cost_usd")
    usd = pl.coalesce(pl.when(logged > 0).then(logged), _priced(rows["model"], prices), logged)
    return rows.select(
        usd=_like_the_misses(usd), tokens=_like_the_misses(pl.col("input") + pl.col("output"))
    )


def _priced(models: pl.Series, prices: Prices) -> pl.Expr:
    if unknown := prices.keys() - {ANY_MODEL, *models.unique()}:
        raise InputError(f"--price: the log has no model {min(unknown)!r}. Check the name.")
    cost: pl.Expr = pl.lit(None, pl.Float64)
    # A model's own price is applied last, over the general one.
    for model in sorted(prices, key=lambda name: name != ANY_MODEL):
        price = prices[model]
        applies = pl.lit(True) if model == ANY_MODEL else pl.col("model") == model
        dollars = pl.col("input") * price.input + pl.col("output") * price.output
        cost = pl.when(applies).then(dollars / _TOKENS_A_PRICE).otherwise(cost)
    return cost


def _like_the_misses(amount: pl.Expr) -> pl.Expr:
    """A logged hit cost nothing, so it takes the mean of the misses that are most like it."""
    paid = pl.when(~pl.col("cache_hit")).then(amount)
    likenesses = (["model", "request_key"], ["model", "workload"], ["model"])
    return pl.coalesce(paid, *(paid.mean().over(names) for names in likenesses))
