"""Why finding nothing may prove nothing: what an audit could not see."""

from collections.abc import Collection

import polars as pl

from cachelint.audit.audit import Audit

# These compare a hit's columns with its origin's, so they need a body only to find that origin.
_RULES_WITHOUT_BODIES = {
    *("cross-tenant", "cross-role", "cross-locale", "cross-scope"),
    *("cross-knowledge-version", "cross-config-version", "source-changed", "served-after-erasure"),
}


def gap_that_could_hide(result: Audit, looked_for: Collection[str]) -> str | None:
    """`looked_for` are the rules and severities of --fail-on."""
    unreadable, files = result.coverage.unreadable, result.coverage.left_out.files
    if unreadable.rows:
        return f"{unreadable.rows:,} of the rows could not be read ({unreadable.first_reason})"
    if files:
        return f"{len(files):,} of the files could not be read (the first: {files[0]})"
    if rows := _unflagged_reuses(result):
        return f"{rows:,} of the rows have no hit flag, but the response id of an earlier request"
    if result.missing_bodies and not set(looked_for) <= _RULES_WITHOUT_BODIES:
        return f"{result.missing_bodies:,} of the hits had a blank, redacted or truncated body"
    if hits := _origins_lost_with_a_body(result):
        return f"{hits:,} of the hits have no known origin, and answers are missing from the log"
    return None


def _unflagged_reuses(result: Audit) -> int:
    """A blank flag counts as a miss. These are likelier hits from a file that lacks the column."""
    rows = result.judgement.pairs.traffic.rows.drop_nulls(["response_id", "answer"])
    first_request = pl.col("request_id").first().over("response_id", "answer")
    return len(rows.filter("selected", "unflagged", pl.col("request_id") != first_request))


def _origins_lost_with_a_body(result: Audit) -> int:
    pairs = result.judgement.pairs
    unlinked = ~pairs.frame["origin_known"]
    names_nothing = pl.col("answer_number").is_null() & pl.col("response_id").is_null()
    if len(pairs.traffic.rows.filter(~pl.col("cache_hit"), names_nothing)):
        return int(unlinked.sum())
    return int((unlinked & pairs.frame["answer_number"].is_null()).sum())
