"""Turn an explained hit into a golden case, with personal data masked."""

from typing import Any

import orjson
import polars as pl

from cachelint.audit.explain import Explanation, Side
from cachelint.errors import InputError
from cachelint.log.source import LogSource
from cachelint.request.canonical import digest
from cachelint.request.settings import HARMLESS_FIELDS
from cachelint.text.personal_data import Found, Masker

_MEDIA_KEYS = ("url", "data", "file_data", "bytes")


def golden_case(
    source: LogSource, explanation: Explanation, verdict: str | None = None
) -> dict[str, Any]:
    """`verdict` overrules the judge's."""
    hit, origin = explanation.hit, explanation.origin
    if origin is None or not (explanation.origin_known and origin.request and hit.request):
        raise InputError(
            "A case needs both requests, and this hit's origin is not in the log. Widen --lookback."
        )
    verdict = verdict or explanation.verdict["verdict"]
    if verdict == "unsure":
        raise InputError(
            "The judge is unsure of this hit. Say what it is with --verdict wrong or "
            "--verdict correct."
        )

    ids = [hit.row["request_id"], origin.row["request_id"]]
    rows = pl.concat(batch.filter(pl.col("request_id").is_in(ids)) for batch in source.batches())
    masker = Masker()

    def logged(side: Side) -> dict[str, Any]:
        is_hit = pl.col("cache_hit").fill_null(False) == side.row["cache_hit"]
        return rows.filter(is_hit, pl.col("request_id") == side.row["request_id"]).row(
            0, named=True
        )

    def described(side: Side) -> dict[str, Any]:
        scope = {
            name: masker.mask(value) for name, value in side.scope.items() if value is not None
        }
        if side.row["user"] is not None:
            scope["user"] = masker.stand_in(Found("user", side.row["user"]))
        request = _loaded(logged(side)["request_body"])
        if isinstance(request, dict):
            request = {
                name: value for name, value in request.items() if name not in HARMLESS_FIELDS
            }
        return scope | {"request": _masked(request, masker)}

    answer = explanation.answer
    is_plain = (
        answer
        and len(answer.texts) == 1
        and not (answer.tool_calls or answer.cut_off)
        and answer.text
    )
    body = answer.text if answer and is_plain else _loaded(logged(origin)["response_body"] or "")
    return {
        "case": masker.mask(hit.row["request_id"]),
        "cause": "control" if verdict == "correct" else explanation.verdict["cause"] or "unknown",
        "cached": described(origin) | {"answer": _masked(body, masker)},
        "incoming": described(hit),
        "verdict": verdict,
    }


def _loaded(body: str) -> Any:
    try:
        return orjson.loads(body)
    except orjson.JSONDecodeError:
        return body


def _masked(value: Any, masker: Masker, key: str = "") -> Any:
    if isinstance(value, dict):
        return {masker.mask(name): _masked(member, masker, name) for name, member in value.items()}
    if isinstance(value, list):
        return [_masked(item, masker, key) for item in value]
    if not isinstance(value, str):
        return value
    # A picture cannot be masked, and its address may be signed.
    return f"<media-{digest(value)[:16]}>" if key in _MEDIA_KEYS else masker.mask(value)
