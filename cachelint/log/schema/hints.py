"""Where a field that was not found may be. A guess is tried on the log's values first."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from difflib import SequenceMatcher
from typing import Any

import orjson
import polars as pl

from cachelint.log.schema.casts import as_text, cast
from cachelint.log.schema.fields import is_a_name, plain_name, words_of

SAMPLE_ROWS = 2_000
_DEEPEST_PATH = 4
_WORDS_FOR = {
    "model": {"model", "engine", "llm", "deployment"},
    "cache_hit": {"cache", "cached", "hit"},
    "request_body": {"request", "req", "prompt", "input", "messages", "question", "query"},
    "response_body": {"response", "resp", "completion", "output", "answer", "reply"},
    "timestamp": {"timestamp", "time", "ts", "date", "datetime", "created", "at"},
}


def hint(field: str, sample: pl.DataFrame, used: Collection[str]) -> str | None:
    """What to write after `--map FIELD=`. `used` are the columns that feed other fields."""
    if field not in _WORDS_FOR:
        return None
    values_at = _values_by_location(sample)
    named_alike = [
        location
        for location in values_at
        if location not in used and _is_named_for(field, location)
    ]
    named_alike.sort(key=lambda location: (location.count("."), -_likeness(field, location)))
    for location in named_alike:
        if _fits(field, values_at[location]):
            return location
    if field != "cache_hit":
        return None
    for location in named_alike:
        # A column such as the cache's layer, which only hits fill in.
        values = values_at[location]
        if len(values) < len(sample) and values.n_unique() <= 5 and _are_words(values):
            return f'{location} ~ . | "false"'
    return None


def _is_named_for(field: str, location: str) -> bool:
    words = set(words_of(location))
    is_counter = bool(words & {"token", "tokens"})
    return not is_counter and (bool(words & _WORDS_FOR[field]) or _likeness(field, location) > 0.8)


def _likeness(field: str, location: str) -> float:
    return SequenceMatcher(None, plain_name(field), plain_name(location)).ratio()


def _fits(field: str, values: pl.Series) -> bool:
    match field:
        case "cache_hit":
            flags = _read_as("flag", values)
            return not flags.has_nulls() and flags.any()
        case "timestamp":
            return not _read_as("time", values).has_nulls()
        case "model":
            return _are_words(values) and (values.str.len_chars() <= 200).all()
        case _:
            is_text_or_json = values.str.contains(r"^[{\[]|\pL.*\s|[^\x00-\x7f]")
            return is_text_or_json.sum() > len(values) / 2 and _are_words(values, nested=True)


def _are_words(values: pl.Series, nested: bool = False) -> bool:
    """Neither numbers, flags nor times and, unless `nested`, no JSON."""
    if not nested and values.str.contains(r"^[{\[]").any():
        return False
    return not any(_read_as(kind, values).count() for kind in ("number", "flag", "time"))


def _read_as(kind: Any, values: pl.Series) -> pl.Series:
    return pl.select(cast(pl.lit(values), pl.String(), kind)[0]).to_series()


def _values_by_location(sample: pl.DataFrame) -> dict[str, pl.Series]:
    """The texts that are not blank, by location: a column, or a path into one."""
    found: dict[str, list[str]] = defaultdict(list)
    for name, dtype in sample.schema.items():
        if not is_a_name(name):
            continue
        texts = sample.select(as_text(pl.selectors.by_name(name).as_expr(), dtype)).to_series()
        for text in texts.drop_nulls():
            members = _members(name, _parsed(text), _DEEPEST_PATH)
            for location, value in [(name, text), *members]:
                if value.strip():
                    found[location].append(value.strip())
    return {location: pl.Series(values, dtype=pl.String) for location, values in found.items()}


def _parsed(text: str) -> Any:
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError:
        return None


def _members(location: str, value: Any, depth: int) -> Iterator[tuple[str, str]]:
    if not depth or not isinstance(value, dict):
        return
    for key, member in value.items():
        # Any other key may be somebody's text, and could not be written in a path.
        if member is not None and key.replace("-", "_").replace(".", "_").isidentifier():
            yield f"{location}.{key}", "{}" if isinstance(member, dict | list) else str(member)
            yield from _members(f"{location}.{key}", member, depth - 1)
