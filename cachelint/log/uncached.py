"""Whether a log with no hit column can be taken for a log with no cache.

A cached answer that is taken for a fresh one would vouch for the very hit that is in doubt.
So any sign of a cache is enough to ask for the column.
"""

import re

import polars as pl

from cachelint.errors import InputError
from cachelint.log.schema.casts import as_text
from cachelint.log.schema.columns import Columns
from cachelint.log.schema.fields import FIELDS, REQUEST_PARTS, is_a_name, words_of
from cachelint.log.schema.hints import SAMPLE_ROWS

_FEWEST_REPEATS = 3
_CACHE_FIELDS = ("origin_id", "similarity", "miss_reason")
# A provider's prompt cache reuses tokens, and still writes a fresh answer.
_PROMPT_CACHE_WORDS = {"token", "tokens", "prompt", "input", "control", "creation", "content"}
_HIT_VALUE = r"(?:(?:semantic|exact|simple|response|from|cache|tcp|mem)[ _-]?)*(?:hit|cached?)"
_MARKED_CELL = rf'(?i)^\s*{_HIT_VALUE}\s*$|:\s*\\*"{_HIT_VALUE}\\*"|_cache_hit[\d.]+'
_KEY = r"[\w.-]*(?i:cach|hit)[\w.-]*"


def refuse_signs_in_columns(columns: Columns) -> None:
    if sign := _sign_in_names(columns) or _sign_in_cells(columns):
        raise _may_have_a_cache(columns, sign)


def refuse_reused_answers(columns: Columns, rows: pl.DataFrame) -> None:
    """`rows` are a `Traffic`'s. An id on different answers is a mock's, and says nothing."""
    by_id = rows.drop_nulls("response_id").group_by("response_id")
    reused = by_id.agg(pl.col("request_id", "answer").n_unique()).filter(
        pl.col("request_id") > 1, pl.col("answer") == 1
    )
    if len(reused):
        raise _may_have_a_cache(columns, "several requests got the same response id")


def possible_flags(columns: Columns) -> list[str]:
    """The unused columns of two values, whatever they are called."""
    used = columns.feeding(*FIELDS)
    sample = columns.raw_rows().drop(pl.selectors.by_name(used - {""}, require_all=False))
    return [
        column.name
        for column in sample.head(SAMPLE_ROWS).collect()
        if is_a_name(column.name) and not column.dtype.is_nested() and column.n_unique() == 2
    ]


def refuse_flag_of_repeats(columns: Columns, rows: pl.DataFrame, name: str, values: str) -> None:
    """A hit flag by any name: one of its values is never on a new answer, and the other mostly.

    `values` is where `rows` has the column `name`.
    """
    answered = rows.drop_nulls("answer").with_columns(is_new=pl.col("answer").is_first_distinct())
    sides = answered.group_by(values).agg(count=pl.len(), share_new=pl.col("is_new").mean())
    only_repeats = sides.filter(pl.col("share_new") == 0, pl.col("count") >= _FEWEST_REPEATS)
    if len(only_repeats) and (sides["share_new"] > 0.5).any():
        raise _may_have_a_cache(columns, f'"{name}" marks the rows whose answer was given before')


def _may_have_a_cache(columns: Columns, sign: str) -> InputError:
    return InputError(
        f'{columns.log_name} has no "cache_hit" column, but {sign}, which points to a cache. '
        f"{columns.how_to_map('cache_hit')} If there was none, give --map 'cache_hit=\"false\"'."
    )


def _names_a_cache(name: str) -> bool:
    words = set(words_of(name))
    if any("cache" in word or word == "caching" for word in words):
        return not words & _PROMPT_CACHE_WORDS
    return words - {"is", "was", "semantic", "exact", "type", "status", "flag"} == {"hit"}


def _sign_in_names(columns: Columns) -> str | None:
    for name in columns.present:
        if _names_a_cache(name):
            return f'it has a "{name}" column'
    for field in _CACHE_FIELDS:
        if field in columns:
            return f"it logs {field}"
    return None


def _sign_in_cells(columns: Columns) -> str | None:
    rows = columns.raw_rows()
    requests, answers = columns.feeding(*REQUEST_PARTS), columns.feeding("response_body")
    for name, dtype in rows.collect_schema().items():
        if name in requests or dtype.is_numeric() or dtype.is_temporal():
            continue
        text = as_text(pl.selectors.by_name(name).as_expr(), dtype)
        # In a body, JSON inside a string is the model's text. Elsewhere it is encoded twice.
        quote = '"' if name in answers else r'\\*"'
        keys = text.str.extract_all(rf"[{{,]\s*{quote}{_KEY}{quote}\s*:").alias("key")
        found = rows.select(keys).explode("key").drop_nulls().unique().collect(engine="streaming")
        for key in sorted(re.findall(_KEY, " ".join(found["key"]))):
            if _names_a_cache(key):
                return f'"{name}" has a "{key}" key'
        marks = rows.select(text.str.contains(_MARKED_CELL).any())
        if name not in answers and marks.collect(engine="streaming").item():
            return f'"{name}" marks some rows as hits'
    return None
