"""The check that a policy makes on a near match before it serves it."""

from typing import TYPE_CHECKING

import orjson

from cachelint.errors import InputError
from cachelint.models.models import Models
from cachelint.models.verifier import CORRECT_BELOW, Verifier
from cachelint.pipeline.functions import Function
from cachelint.pipeline.keys import CacheKey
from cachelint.pipeline.policy import Policy
from cachelint.text.passages import differing_passages

if TYPE_CHECKING:
    from cachelint.models.llm import LanguageModel


class Checks:
    def __init__(self, policy: Policy, models: Models, llm: "LanguageModel | None" = None) -> None:
        if policy.verifier == "llm" and llm is None:
            raise InputError(
                f"{policy.name} asks an LLM. Name it with --judge-url and --judge-model."
            )
        self._policy = policy
        self._models = models
        self._llm = llm
        self.verifier_calls = 0

    def passes(self, key: CacheKey, candidate: CacheKey) -> bool:
        match self._policy.for_workload(key.workload).check:
            case "settings":
                return key.settings == candidate.settings
            case "verify":
                self.verifier_calls += 1
                return self.verified(key, candidate)
            case _:
                return True

    def verified(self, key: CacheKey, candidate: CacheKey) -> bool:
        verifier = self._policy.verifier
        if isinstance(verifier, Function):
            return bool(verifier(bool, orjson.loads(key.body), orjson.loads(candidate.body)))
        if verifier == "llm" and self._llm:
            slot_values = (*candidate.slot_values, *key.slot_values)
            return self._llm.same_answer(candidate.text, key.text, slot_values) is True
        passages = differing_passages(key.text, candidate.text)
        with self._models.quiet():
            (p_wrong,) = Verifier(self._models).p_wrong([passages])
        return p_wrong <= CORRECT_BELOW
