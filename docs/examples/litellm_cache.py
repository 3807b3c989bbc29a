"""A policy as the cache of LiteLLM 1.115: `litellm.cache = PolicyCache("policy.toml")`.

Entries stay in memory and never expire. In production, keep them in your vector store.
"""

import asyncio
import json
from collections import defaultdict

import litellm
from litellm.types.utils import all_litellm_params
from pydantic import BaseModel

from cachelint.pipeline import LivePolicy, load_policy


class PolicyCache(litellm.Cache):
    def __init__(self, policy_file):
        super().__init__(type="local", supported_call_types=["completion", "acompletion"])
        self.policy = LivePolicy(load_policy(policy_file))
        self.entries = defaultdict(list)

    def get_cache(self, dynamic_cache_object=None, **call):
        key = self._key(call)
        if not (entries := key and self.entries.get(key.scope_key)):
            return None
        for cached, _, _, answer in entries:
            if cached.fingerprint == key.fingerprint and self.policy.serves(key, cached, 1.0):
                return answer
        vector = self.policy.embed(key)
        wanted, _ = self.policy.answer_class(key, vector)
        for _, _, filed_as, answer in reversed(entries):
            if wanted is not None and filed_as == wanted:
                return answer
        cached, stored, _, answer = max(entries, key=lambda entry: vector @ entry[1])
        return answer if self.policy.serves(key, cached, float(vector @ stored)) else None

    def add_cache(self, result, dynamic_cache_object=None, **call):
        # An asynchronous call hands its answer over already serialised.
        answer = (
            result.model_dump() if isinstance(result, BaseModel) else json.loads(result.response)
        )
        if (key := self._key(call)) and self.policy.stores(answer, key):
            vector = self.policy.embed(key)
            _, filed_as = self.policy.answer_class(key, vector)
            self.entries[key.scope_key].append((key, vector, filed_as, answer))

    async def async_get_cache(self, **call):
        return await asyncio.to_thread(self.get_cache, **call)

    async def async_add_cache(self, result, **call):
        await asyncio.to_thread(self.add_cache, result, **call)

    def _key(self, call):
        request = {name: value for name, value in call.items() if name not in all_litellm_params}
        scope = {"model": call["model"], "tenant": call.get("metadata", {}).get("tenant")}
        return self.policy.key(request, scope)
