"""From any id that a client was given to the request that it names."""

from dataclasses import dataclass

import polars as pl

from cachelint.errors import InputError
from cachelint.log.schema.fields import FIELDS, SCOPE_FIELDS, words_of
from cachelint.log.source import LogSource

_NAME_NO_REQUEST = (*SCOPE_FIELDS, "user", "conversation_id", "origin_id")
_HOLD_IDS_INSIDE = {"metadata", "attributes", "headers", "properties"}


@dataclass(frozen=True)
class FoundRequest:
    request_id: str
    is_hit: bool
    hits_with_the_id: int
    """A cache that replays a response gives all of an entry's hits one response id."""


def find_request(source: LogSource, any_id: str) -> FoundRequest:
    """The hit with this request id, else the latest hit that has the id, else a miss."""
    for names in _places(source):
        found = source.rows_with_id(any_id, names) if names else pl.DataFrame()
        if found.is_empty():
            continue
        hits = found.filter("cache_hit")
        if any_id in hits["request_id"]:
            return FoundRequest(any_id, True, 1)
        latest = found.sort("cache_hit", "timestamp", "request_id", nulls_last=False)[-1]
        return FoundRequest(latest["request_id"].item(), len(hits) > 0, len(hits))
    raise InputError(
        f"There is no request {any_id!r} in {source.name} ({source.selection.window}). "
        "Check the id, or widen --since."
    )


def _places(source: LogSource) -> list[list[str]]:
    """The narrow columns first, so that the wide ones are read only if it is not there."""
    columns = source.columns
    others = [name for name in columns.present if name not in FIELDS]
    taken = columns.feeding(*_NAME_NO_REQUEST)
    narrow = [name for name in others if words_of(name)[-1:] == ["id"] and name not in taken]
    wide = [name for name in others if _HOLD_IDS_INSIDE.intersection(words_of(name))]
    if "response_id" in columns:
        narrow.append("response_id")
    if "response_body" in columns:
        wide.append("response_body")
    return [["request_id", *narrow], wide]
