"""Requests that the provider counted more tokens for than the log shows."""

import string
from collections.abc import Sequence

import polars as pl

from cachelint.request.canonical import Answer, Request
from cachelint.request.embedded_json import dump_json
from cachelint.request.length_limits import size_in_bytes
from cachelint.request.output_format import offers_tools

_SLACK = 100
_TOKENS_A_MESSAGE = 8
_MOST_ADDED = 800
"""The longest prompt that a provider is taken to add of its own accord, or to explain tools."""
_FEWEST_TO_SHOW_WHAT_IS_ADDED = 3
_CHEAP_BYTES = f"{string.ascii_lowercase} ".encode()
_DIGITS_AS_ZEROS = bytes.maketrans(b"123456789", b"0" * 9)
# With these the provider adds text that it keeps or finds.
_FETCHING_SETTINGS = frozenset(
    {"previous_response_id", "conversation", "cachedContent", "data_sources"}
    | {"web_search_options", "search_parameters", "enable_search", "plugins"}
)


def requests_with_unlogged_tokens(
    rows: pl.DataFrame, requests: Sequence[Request], answers: Sequence[Answer]
) -> set[int]:
    """Their places in `requests`. `rows` are linked to their origins."""
    counts = _counts(rows, answers)
    numbers = counts["request"].unique()
    sizes = pl.Series([_size(requests[at]) for at in numbers], dtype=pl.Int64)
    tokens, size = pl.col("tokens"), pl.col("size")
    counts = (
        counts.join(pl.DataFrame({"request": numbers, "size": sizes}), "request")
        # A lower count leaves out what the provider's prompt cache held.
        .filter(tokens > size / 8)
        .group_by("request", "model")
        .agg(
            size.first(),
            most=tokens.max(),
            least=tokens.min(),
            most_fresh=tokens.filter(~pl.col("cache_hit")).max(),
            least_fresh=tokens.filter(~pl.col("cache_hit")).min(),
        )
    )
    # What a provider adds to every prompt shows in the one that it added least to.
    added = (pl.col("least") - size / 6).min().over("model").clip(0, _MOST_ADDED)
    is_shown = pl.len().over("model") >= _FEWEST_TO_SHOW_WHAT_IS_ADDED
    # A mock server gives one count whatever it is asked.
    is_made_up = is_shown & (pl.col("most").max() == pl.col("least").min()).over("model")
    counts = counts.filter(~is_made_up)
    suspects = counts.select(
        "request",
        unexplained=pl.col("most") - _SLACK - added * is_shown,
        # Two providers of a model count a little differently, and a gateway's own count more so.
        spread=pl.max_horizontal(
            pl.col("most_fresh") - 1.1 * pl.col("least_fresh") - 20,
            pl.col("most") - 1.5 * pl.col("least") - 20,
        ),
        size=size,
    ).filter((pl.col("unexplained") > size / 2) | (pl.col("spread") > 0))
    return {
        at
        for at, unexplained, spread, _ in suspects.iter_rows()
        if _cannot_explain(requests[at], unexplained, spread)
    }


def _counts(rows: pl.DataFrame, answers: Sequence[Answer]) -> pl.DataFrame:
    """Of each miss, and each hit with its origin's request. Any other hit has a copied count."""
    # What the provider's own tools read is counted as part of the prompt.
    of_answers = [None if each.other_parts else each.input_tokens for each in answers]
    tokens = pl.Series(of_answers, dtype=pl.Int64, strict=False).gather(rows["answer_number"])
    is_repeat = pl.col("request") == pl.col("request").gather("origin")
    return (
        rows.select("request", "model", "cache_hit", "origin", tokens=tokens)
        .filter(~pl.col("cache_hit") | is_repeat, pl.col("tokens") > 0)
        .drop_nulls("request")
    )


def _size(request: Request) -> int:
    size = 0
    for message in request.messages:
        size += size_in_bytes(message.sent_text)
    return size


def _cannot_explain(request: Request, unexplained: float, spread: float) -> bool:
    has_media = any(message.media for message in request.messages)
    if has_media or request.has_stored_prompt or _FETCHING_SETTINGS & request.settings.keys():
        return False
    for_tools = _MOST_ADDED if offers_tools(request.settings) else 0
    return spread > for_tools or unexplained > _most_tokens(request) + for_tools


def _most_tokens(request: Request) -> float:
    """Small letters and spaces go at least two to a token, and any other byte may be one."""
    texts = [dump_json(request.settings)]
    for message in request.messages:
        texts += [message.sent_text, message.extra, *message.tool_traffic]
    encoded = "".join(texts).encode(errors="replace")
    others = len(encoded.translate(None, _CHEAP_BYTES))
    # A number takes in no space before it, as a word does.
    lone_spaces = encoded.translate(_DIGITS_AS_ZEROS).count(b" 0")
    return (len(encoded) + others + lone_spaces) / 2 + _TOKENS_A_MESSAGE * len(request.messages)
