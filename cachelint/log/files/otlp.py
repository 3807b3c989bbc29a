"""OTLP JSON, as a collector's file exporter writes it, as rows of the collector's table of spans.

So one gateway file reads both, and a `--map` for one holds for the other.
"""

import base64
import re
from collections.abc import Iterator
from typing import Any

Json = dict[str, Any]

_SIGNALS = {"resourceSpans", "resourceLogs", "resourceMetrics"}
_STATUS_NAMES = {0: "Unset", 1: "Ok", 2: "Error"}
_HEX_ID = re.compile(r"[0-9a-fA-F]{16}|[0-9a-fA-F]{32}")
_MALFORMED = (AttributeError, KeyError, TypeError, ValueError, RecursionError)


def is_otlp(value: Any) -> bool:
    return isinstance(value, dict) and len(value) == 1 and value.keys() <= _SIGNALS


def span_rows(batch: Json) -> Iterator[Json | None]:
    """`None` stands for a span, or for the rest of a batch, that cannot be read."""
    try:
        for resource in batch.get("resourceSpans", ()):
            about = _members(resource.get("resource", {}).get("attributes", ()))
            for scope in resource.get("scopeSpans", ()):
                yield from (_row(span, about) for span in scope.get("spans", ()))
    except _MALFORMED:
        yield None


def _row(span: Json, resource: Json) -> Json | None:
    try:
        start = int(span["startTimeUnixNano"])
        status = span.get("status", {}).get("code", 0)
        return {
            "Timestamp": start,
            "Duration": int(span.get("endTimeUnixNano", start)) - start,
            "TraceId": _hex(span["traceId"]),
            "SpanId": _hex(span["spanId"]),
            "SpanName": span.get("name"),
            "ServiceName": resource.get("service.name"),
            "StatusCode": _STATUS_NAMES.get(status, status),
            "SpanAttributes": _members(span.get("attributes", ())),
            "ResourceAttributes": resource,
        }
    except _MALFORMED:
        return None


def _hex(name: str) -> str:
    """A collector writes ids in hex, as tracing tools show them. Protobuf's own JSON has base64."""
    return name if _HEX_ID.fullmatch(name) else base64.b64decode(name).hex()


def _members(pairs: list[Json]) -> Json:
    return {pair["key"]: _value(pair.get("value", {})) for pair in pairs}


def _value(typed: Json) -> Any:
    """Each is an object with one key, which names its type."""
    if "arrayValue" in typed:
        return [_value(each) for each in typed["arrayValue"].get("values", ())]
    if "kvlistValue" in typed:
        return _members(typed["kvlistValue"].get("values", ()))
    if "intValue" in typed:
        return int(typed["intValue"])
    return next(iter(typed.values()), None)
