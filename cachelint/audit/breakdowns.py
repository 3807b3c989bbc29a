"""Hits by whatever may explain them, and cached answers beside fresh ones."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

import polars as pl

from cachelint.judge.judge import Judgement
from cachelint.judge.pairs import Pairs
from cachelint.judge.rates import Rate, rates_by
from cachelint.log.schema.fields import TIME_BUCKETS
from cachelint.log.traffic import Traffic
from cachelint.text.language import UNKNOWN, languages_of

DERIVED = ("workload", "language", "similarity", "age", *TIME_BUCKETS)
"""Groupings that are worked out, and not read from a column."""

_ALWAYS_TOLD = ("similarity", "age", "knowledge_version")
_SIMILARITY_BANDS = {
    "under 0.80": 0.8,
    "0.80 to 0.90": 0.9,
    "0.90 to 0.95": 0.95,
    "0.95 to 0.99": 0.99,
}
_AGE_BANDS = {
    "under 5 minutes": timedelta(minutes=5),
    "5 to 60 minutes": timedelta(hours=1),
    "1 to 24 hours": timedelta(days=1),
    "1 to 7 days": timedelta(days=7),
}
_BAND_ORDER = [*_SIMILARITY_BANDS, "0.99 and over", *_AGE_BANDS, "7 days and over", None]
_FEEDBACK_WORDS = {
    **dict.fromkeys(("true", "up", "thumbs_up", "positive", "good", "like", "helpful"), "1"),
    **dict.fromkeys(
        ("false", "down", "thumbs_down", "negative", "bad", "dislike", "unhelpful"), "0"
    ),
}


@dataclass(frozen=True)
class CachedAndFresh:
    measure: str
    cached: float | None
    fresh: float | None


def breakdowns(
    judgement: Judgement, by: Sequence[str]
) -> tuple[dict[str, dict[str | None, Rate]], list[str]]:
    """The rates of each grouping, and the groupings that split some model's hits."""
    logged = judgement.pairs.traffic.logged
    names = ["model", "workload", "language"]
    names += [name for name in ("tenant", "similarity", "knowledge_version") if name in logged]
    names += ["age"] * ("timestamp" in logged)
    found, telling = {}, []
    for name in dict.fromkeys([*names, *by]):
        values = group_values(judgement.pairs, name)
        found[name] = rates = rates_by(judgement.verdicts, values)
        if name in ("similarity", "age"):
            found[name] = {band: rates[band] for band in _BAND_ORDER if band in rates}
        elif name in TIME_BUCKETS:
            found[name] = dict(sorted(rates.items(), key=lambda item: item[0] or ""))
        if _splits(values, judgement.pairs.hit("model")) or (
            name in _ALWAYS_TOLD and len(rates) > 1
        ):
            telling.append(name)
    return found, telling


def _splits(values: pl.Series, models: pl.Series) -> bool:
    table = pl.DataFrame({"value": values.cast(pl.String), "model": models}).filter(
        pl.col("value") != UNKNOWN
    )
    commonest = pl.col("value").unique_counts().max()
    others = table.group_by("model").agg(others=pl.len() - commonest)["others"].sum()
    return others > 0.1 * len(values)


def group_values(pairs: Pairs, name: str) -> pl.Series:
    traffic = pairs.traffic
    match name:
        case "workload":
            return pairs.workload.replace_strict(
                traffic.workload_names, default=None, return_dtype=pl.String
            )
        case "language":
            return _languages(pairs)
        case "similarity":
            return _banded(pairs.hit("similarity"), _SIMILARITY_BANDS, "0.99 and over")
        case "age":
            age = pl.select(pl.when(pairs.frame["origin_known"]).then(pairs.age)).to_series()
            return _banded(age, _AGE_BANDS, "7 days and over")
        case _ if name in TIME_BUCKETS:
            return pairs.hit("timestamp").dt.strftime(TIME_BUCKETS[name])
        case _:
            column = f"column:{name}"
            values = pairs.hit(column if column in traffic.rows.columns else name)
            return values.list.join(" ") if values.dtype == pl.List else values


def _languages(pairs: Pairs) -> pl.Series:
    extractions, numbers = pairs.traffic.extractions, pairs.hit("request")
    of_workload = defaultdict(list)
    for at in numbers.drop_nulls().unique().sort():
        of_workload[extractions[at].workload].append(at)
    languages: dict[int, str] = {}
    for requests in of_workload.values():
        texts = [extractions[at].variable_text for at in requests]
        languages.update(zip(requests, languages_of(texts), strict=True))
    return numbers.replace_strict(languages, default=None, return_dtype=pl.String)


def _banded(
    values: pl.Series, bands: dict[str, float] | dict[str, timedelta], top: str
) -> pl.Series:
    below = [pl.when(values < limit).then(pl.lit(band)) for band, limit in bands.items()]
    return pl.select(
        pl.coalesce(*below, pl.when(values.is_not_null()).then(pl.lit(top)))
    ).to_series()


def cached_and_fresh(traffic: Traffic) -> list[CachedAndFresh]:
    feedback = pl.col("feedback").str.to_lowercase().replace(_FEEDBACK_WORDS)
    measures = {
        "median latency_ms": ("latency_ms", pl.col("latency_ms").median()),
        "mean cost_usd": ("cost_usd", pl.col("cost_usd").mean()),
        "mean feedback": ("feedback", feedback.cast(pl.Float64, strict=False).mean()),
        "handoff rate": ("handoff", pl.col("handoff").fill_null(False).mean()),
    }
    rows = traffic.rows.filter("selected")
    cached, fresh = rows.filter("cache_hit"), rows.filter(~pl.col("cache_hit"))
    return [
        CachedAndFresh(name, cached.select(value).item(), fresh.select(value).item())
        for name, (field, value) in measures.items()
        if field in traffic.logged
    ]


def miss_reasons(traffic: Traffic) -> dict[str | None, int]:
    if "miss_reason" not in traffic.logged:
        return {}
    misses = traffic.rows.filter("selected", ~pl.col("cache_hit")).group_by("miss_reason").len()
    return dict(misses.sort("len", "miss_reason", descending=[True, False]).iter_rows())
