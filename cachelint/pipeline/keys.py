"""The key that a policy gives a request. A replay and a live cache both get it from here."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import orjson

from cachelint.pipeline.exacting import is_exacting
from cachelint.pipeline.functions import Function
from cachelint.pipeline.policy import Policy
from cachelint.request.canonical import Request, digest
from cachelint.request.settings import asks_for_a_fresh_answer
from cachelint.request.text import normalise
from cachelint.templates.fingerprint import fingerprint
from cachelint.templates.templates import Extraction


class CacheKey(NamedTuple):
    scope_key: str
    """Only requests with equal scope keys may share an answer."""
    text: str
    """What to embed, to find the nearest entry under that scope key."""
    fingerprint: int
    workload: str
    settings: str = ""
    """For a cache that compares settings only once it has found the nearest entry."""
    exacting: bool = False
    body: str = ""
    """The request as JSON, where the team's own verifier needs it."""


def cache_key(
    policy: Policy,
    request: Request,
    extraction: Extraction,
    scope: Mapping[str, object],
    body: str = "",
) -> CacheKey | None:
    """`None` for a request that is neither looked up nor stored. Only functions read `body`."""
    policy = policy.for_workload(extraction.workload)
    if not policy.cache or (policy.honour_bypass and asks_for_a_fresh_answer(request.settings)):
        return None
    text = _text(policy, request, extraction, body)
    if text is None:
        return None
    is_payload = policy.embed in ("payload", "nothing")
    mark = extraction.fingerprint if is_payload else fingerprint([normalise(text)])
    # Looking up by the check, rather than checking the nearest entry, never loses a true
    # repeat to another entry that the embedder cannot tell from it.
    checked = request.key if policy.check == "identical" else policy.check == "fingerprint" and mark
    partition = [_scope(policy, scope, body), _matched(policy, request, extraction), checked]
    return CacheKey(
        digest(partition),
        text,
        mark,
        extraction.workload,
        digest([str(scope.get("model")), request.settings]) if policy.check == "settings" else "",
        policy.check in ("verify", "adaptive") and is_exacting(request, extraction),
        body if isinstance(policy.verifier, Function) else "",
    )


def _text(policy: Policy, request: Request, extraction: Extraction, body: str) -> str | None:
    match policy.embed:
        case Function():
            text: str | None = policy.embed((str, type(None)), orjson.loads(body))
            return text
        case "messages":
            return policy.messages.of(request)
        case "prompt":
            return request.prompt_text
        case "payload":
            return extraction.text
        case _:
            return ""


def _scope(policy: Policy, scope: Mapping[str, object], body: str) -> Any:
    if isinstance(policy.scope, Function):
        kinds = (str, int, tuple, list, dict, type(None))
        return repr(policy.scope(kinds, orjson.loads(body), dict(scope)))
    names = sorted(scope) if policy.scope == "all" else policy.scope
    return [(name, str(scope[name])) for name in names if scope.get(name) is not None]


def _matched(policy: Policy, request: Request, extraction: Extraction) -> Any:
    match policy.match:
        case "context":
            return extraction.context
        case "settings":
            return request.settings
        case "all-but-question":
            question = request.question_index
            turns = enumerate(request.messages)
            return request.settings, [
                each.with_text(at == question or each.sent_text) for at, each in turns
            ]
        case _:
            return None
