"""A policy at work in a gateway or an application."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import orjson

from cachelint.errors import InputError
from cachelint.models.embedder import ROUNDING, Vectors
from cachelint.models.llm import LanguageModel
from cachelint.models.models import Models
from cachelint.pipeline.checks import Checks
from cachelint.pipeline.classifier import NO_ANSWER
from cachelint.pipeline.keys import CacheKey, cache_key
from cachelint.pipeline.policy import Policy
from cachelint.request.parse import PastLimit, parse_answer, parse_request, request_fields
from cachelint.templates.templates import Templates

_OPTIONAL = "api_key_id"
"""Only a proxy has API keys. LiteLLM's presets also describe the cache in its library."""


class LivePolicy:
    """Decides as a replay of the policy does. Storing, searching and expiry stay with the cache."""

    def __init__(
        self, policy: Policy, models: Models | None = None, llm: LanguageModel | None = None
    ) -> None:
        if any(each.check == "adaptive" for each in policy.variants):
            raise InputError("An adaptive policy can only be replayed. Deploy what tune proposes.")
        if policy.templates is None:
            policy = _on_fingerprint_alone(policy)
        self.policy = policy
        self._templates = policy.templates or Templates()
        self._models = models or Models(use_cache=False)
        self._checks = Checks(policy, self._models, llm)

    def key(self, request: Mapping[str, Any] | str, scope: Mapping[str, object]) -> CacheKey | None:
        """`request` is the body sent to the provider. `None` means: go around the cache."""
        named = self.policy.scope if isinstance(self.policy.scope, tuple) else ()
        needed = (*self.policy.required_scope, *(name for name in named if name != _OPTIONAL))
        if missing := [name for name in needed if name not in scope]:
            raise InputError(f"The policy keeps answers within a {missing[0]}. Pass it in scope.")
        try:
            body = request if isinstance(request, str) else orjson.dumps(request).decode()
            parsed = parse_request(body)
        except (PastLimit, orjson.JSONEncodeError):
            return None
        if parsed is None:
            return None
        body = orjson.dumps(request_fields(body)).decode() if self.policy.reads_bodies else ""
        return cache_key(self.policy, parsed, self._templates.extract(parsed), scope, body)

    def embed(self, key: CacheKey) -> Vectors:
        """A unit vector, so that a dot product is the cosine similarity."""
        policy = self.policy.for_workload(key.workload)
        if policy.check in ("fingerprint", "identical") and policy.classifier is None:
            # The scope key has already settled the match, so no model is needed.
            return np.ones(1, np.float32)
        embedder = self._models.embedder(self.policy.embedder, self.policy.embedder_url)
        vector: Vectors = embedder.embed([key.text])[0]
        return vector

    def answer_class(self, key: CacheKey, vector: Vectors) -> tuple[int | None, int | None]:
        """With a classifier: the class whose entry may be served, and that to file a new one as."""
        policy = self.policy.for_workload(key.workload)
        if policy.classifier is None:
            return None, None
        asked, filed = policy.classifier.answers(vector[None], policy.confidence)
        return _class_or_none(asked[0]), _class_or_none(filed[0])

    def serves(self, key: CacheKey, candidate: CacheKey, similarity: float) -> bool:
        """May the answer stored under `candidate` be given to the request with `key`?"""
        policy = self.policy.for_workload(key.workload)
        if key.scope_key != candidate.scope_key:
            return False
        if policy.serves_repeats_at_once and key.fingerprint == candidate.fingerprint:
            return True
        return similarity >= policy.threshold - ROUNDING and self._checks.passes(key, candidate)

    def stores(self, response: Mapping[str, Any] | str, key: CacheKey | None = None) -> bool:
        """Is this answer fit to be served again? `key` is that of its request."""
        if key is None and any(each.ignore_slots for each in self.policy.variants):
            raise InputError("The policy ignores slots, so stores() needs the request's key too.")
        if self.policy.store_unfit and not (key and key.checks_answers):
            return True
        answer = parse_answer(
            response if isinstance(response, str) else orjson.dumps(response).decode()
        )
        if answer is None or (key and key.rules_out(answer)):
            return False
        return self.policy.store_unfit or not answer.is_broken


def _class_or_none(answer: int) -> int | None:
    return None if answer == NO_ANSWER else int(answer)


def _on_fingerprint_alone(policy: Policy) -> Policy:
    """Without templates, their text would be embedded with the question, and drown it."""
    workloads = {name: _on_fingerprint_alone(each) for name, each in policy.workloads.items()}
    if policy.embed == "payload" and policy.check != "identical":
        policy = replace(policy, check="fingerprint", classifier=None)
    return replace(policy, workloads=workloads)
