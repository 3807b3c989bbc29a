"""The key that a policy gives a request. A replay and a live cache both get it from here."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import orjson

from cachelint.pipeline.functions import Function
from cachelint.pipeline.gateway_keys import GATEWAY_KEYS
from cachelint.pipeline.policy import Policy
from cachelint.request.canonical import Answer, Request, digest
from cachelint.request.embedded_json import dump_json
from cachelint.request.output_format import output_format
from cachelint.request.settings import asks_for_a_fresh_answer
from cachelint.request.text import normalise
from cachelint.request.validity import validities
from cachelint.templates.carried import carried_from_slot
from cachelint.templates.documents import unordered
from cachelint.templates.fingerprint import fingerprint
from cachelint.templates.parts import Extraction, gap_id


class CacheKey(NamedTuple):
    scope_key: str
    """Only requests with equal scope keys may share an answer."""
    text: str
    """What to embed, to find the nearest entry under that scope key."""
    fingerprint: int
    workload: str
    settings: str = ""
    """For a cache that compares settings only once it has found the nearest entry."""
    ignored: tuple[str, ...] = ()
    """What the slots hold that the policy leaves out of the scope key."""
    body: str = ""
    """The request as JSON, where the team's own verifier needs it."""
    slot_values: tuple[str, ...] = ()
    """What to mask before the text goes to an LLM verifier."""
    format_settings: str = ""
    """The request's settings as JSON, where a stored answer has to fit its schema or tools."""

    @property
    def checks_answers(self) -> bool:
        return bool(self.ignored or self.format_settings)

    def rules_out(self, answer: Answer) -> bool:
        """Does this key's request show that the answer must not be stored?"""
        return self.is_repeated_in(answer) or self._breaks_format(answer)

    def _breaks_format(self, answer: Answer) -> bool:
        if not self.format_settings:
            return False
        return False in validities(output_format(orjson.loads(self.format_settings)), answer)

    def is_repeated_in(self, answer: Answer) -> bool:
        """Does the answer repeat an ignored slot? Then it must not be stored for others."""
        text = "\n".join([*answer.texts, *answer.tool_calls])
        return any(carried_from_slot(value, text) for value in self.ignored)


def cache_key(
    policy: Policy,
    request: Request,
    extraction: Extraction,
    scope: Mapping[str, object],
    body: str = "",
) -> CacheKey | None:
    """`None` for a request that is neither looked up nor stored.

    `body` is the request as JSON, for a policy that `reads_bodies`.
    """
    policy = policy.for_workload(extraction.workload)
    if not policy.cache or (policy.honour_bypass and asks_for_a_fresh_answer(request.settings)):
        return None
    if policy.match in GATEWAY_KEYS:
        gateway_key = GATEWAY_KEYS[policy.match](request, orjson.loads(body))
        if gateway_key is None:
            return None
        matched, embedded = gateway_key
    else:
        matched, embedded = _matched(policy, request, extraction), request
    text = _text(policy, embedded, extraction, body)
    if text is None:
        return None
    is_payload = policy.embed in ("payload", "nothing")
    text_fingerprint = extraction.fingerprint if is_payload else fingerprint([normalise(text)])
    # Looking up by the check, rather than checking the nearest entry, never loses a true
    # repeat to another entry that the embedder cannot tell from it.
    checked = None
    if policy.check == "identical":
        checked = request.key
    elif policy.check == "fingerprint":
        checked = text_fingerprint
    partition = [_scope(policy, scope, body), matched, checked]
    settings = [str(scope.get("model")), request.settings]
    return CacheKey(
        scope_key=digest(partition),
        text=text,
        fingerprint=text_fingerprint,
        workload=extraction.workload,
        settings=digest(settings) if policy.check == "settings" else "",
        ignored=tuple(extraction.slots[name] for name in _ignored(policy, extraction)),
        body=body if isinstance(policy.verifier, Function) else "",
        slot_values=tuple(extraction.slot_values) if policy.verifier == "llm" else (),
        format_settings="" if policy.store_unfit else _format_settings(request),
    )


def _format_settings(request: Request) -> str:
    asked = output_format(request.settings)
    # An answer that goes on from a start given to it is no JSON by itself.
    wants_json = asked.is_json and request.messages[-1].role != "assistant"
    return dump_json(request.settings) if wants_json or asked.tools else ""


def _ignored(policy: Policy, extraction: Extraction) -> list[str]:
    """A tuned policy names a slot in JSON by its hash, since the path is users' text."""
    named = policy.ignore_slots
    return [name for name in extraction.slots if name in named or gap_id(name) in named]


def _context(policy: Policy, extraction: Extraction) -> Any:
    ignored = _ignored(policy, extraction)
    slots = {name: value for name, value in extraction.slots.items() if name not in ignored}
    match policy.documents:
        case "set":
            return extraction.frame, slots, unordered(extraction.documents)
        case "ignore":
            return extraction.frame, slots
        case _:
            return extraction.frame, slots, extraction.documents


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
            return _context(policy, extraction)
        case "settings":
            return request.settings
        case "all-but-question":
            # In the question's place stands `True`, which no text can equal.
            turns = [
                message.with_text(True if at == request.question_index else message.sent_text)
                for at, message in enumerate(request.messages)
            ]
            return request.settings, turns
        case _:
            return None
