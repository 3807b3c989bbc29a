"""Requests that lost a part, as only their answers show."""

from collections.abc import Sequence

import polars as pl

from cachelint.log.stand_ins import stand_in_requests
from cachelint.log.token_counts import requests_with_unlogged_tokens
from cachelint.request.canonical import Answer, Request


def with_losses_that_answers_show(
    rows: pl.DataFrame, requests: Sequence[Request], answers: Sequence[Answer]
) -> pl.DataFrame:
    """Mark those requests as partial, in `requests` and in the linked `rows`."""
    finders = (requests_with_unlogged_tokens, stand_in_requests)
    lost = [at for find in finders for at in find(rows, requests, answers)]
    for at in lost:
        requests[at].partial = True
    return rows.with_columns(pl.col("partial") | pl.col("request").is_in(lost).fill_null(False))
