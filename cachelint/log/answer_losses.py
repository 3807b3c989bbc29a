"""Requests that lost a part, as only their answers show."""

from collections.abc import Sequence

import polars as pl

from cachelint.log.stand_ins import stand_in_requests
from cachelint.log.token_counts import requests_with_unlogged_tokens
from cachelint.request.canonical import Answer, Request
from cachelint.request.output_format import offers_tools
from cachelint.request.tool_calls import ToolCall


def with_losses_that_answers_show(
    rows: pl.DataFrame, requests: Sequence[Request], answers: Sequence[Answer]
) -> pl.DataFrame:
    """Mark those requests as partial, in `requests` and in the linked `rows`."""
    finders = (requests_with_unlogged_tokens, stand_in_requests, _requests_with_unlogged_tools)
    lost = [at for find in finders for at in find(rows, requests, answers)]
    for at in lost:
        requests[at].partial = True
    return rows.with_columns(pl.col("partial") | pl.col("request").is_in(lost).fill_null(False))


def _requests_with_unlogged_tools(
    rows: pl.DataFrame, requests: Sequence[Request], answers: Sequence[Answer]
) -> set[int]:
    """A model fills in the arguments of a tool only if it was shown one."""
    calling = [at for at, each in enumerate(answers) if each.tool_calls and _has_arguments(each)]
    callers = rows.select("request", "answer_number", "cache_hit").filter(
        ~pl.col("cache_hit"), pl.col("answer_number").is_in(calling)
    )
    return {at for at in callers["request"].drop_nulls().unique() if _lacks_tools(requests[at])}


def _has_arguments(answer: Answer) -> bool:
    return any(ToolCall.of(call).arguments != "{}" for call in answer.tool_calls)


def _lacks_tools(request: Request) -> bool:
    # What the provider keeps may come with tools.
    is_kept = request.has_stored_prompt or "cachedContent" in request.settings
    return not (is_kept or offers_tools(request.settings))
