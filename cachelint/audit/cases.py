"""Turn an explained hit into a golden case, with personal data masked."""

import re
from typing import Any

import orjson
import polars as pl

from cachelint.audit.explain import Explanation, Side
from cachelint.errors import InputError
from cachelint.log.source import LogSource
from cachelint.request.canonical import digest
from cachelint.request.settings import HARMLESS_FIELDS
from cachelint.text.personal_data import Found, Masker
from cachelint.text.secret_forms import names_a_secret
from cachelint.text.street_addresses import names_an_address

_MEDIA_KEYS = ("url", "data", "file_data", "bytes")
# They give a body its shape, and a slot may hold the same word, such as "user".
_SHAPE_KEYS = ("role", "type", "object", "finish_reason", "stop_reason", "created")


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
    rows = pl.concat(source.batches(only_ids=ids))
    extractions = filter(None, (origin.extraction, hit.extraction))
    masker = Masker(value for each in extractions for value in each.slot_values)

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
    name = hit.row["request_id"]
    return {
        # A stand-in would give every such case one name.
        "case": name if masker.mask(name) == name else digest(name)[:16],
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
        return {
            masker.mask_known_forms(name): _masked(member, masker, name)
            for name, member in value.items()
        }
    if isinstance(value, list):
        return [_masked(item, masker, key) for item in value]
    if value is None or isinstance(value, bool):
        return value
    text = str(value)
    if key in _SHAPE_KEYS and re.fullmatch(r"[a-z_.]+|\d{10}", text):
        return value
    if names_a_secret(key, text):
        return masker.stand_in(Found("secret", text))
    if not isinstance(value, str):
        # A phone or card number may be logged as a number.
        return masked if (masked := masker.mask_known_forms(text)) != text else value
    if names_an_address(key, text):
        return masker.stand_in(Found("address", text))
    # A picture cannot be masked, and its address may be signed.
    return f"<media-{digest(value)[:16]}>" if key in _MEDIA_KEYS else masker.mask(value)
