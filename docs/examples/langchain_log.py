"""Write a log for cachelint from any LangChain cache that serves a chat model.

cache = LoggedCache(your_semantic_cache, "calls.jsonl", model="support-bot")
llm = ChatOpenAI(model="gpt-4o-mini", cache=cache)
"""

import json
from datetime import UTC, datetime
from hashlib import sha256
from pathlib import Path
from uuid import uuid4

from langchain_core.caches import BaseCache
from langchain_core.messages import convert_to_openai_messages


class LoggedCache(BaseCache):
    def __init__(self, cache, path, model):
        self.cache, self.path, self.model = cache, Path(path), model

    def lookup(self, prompt, llm_string):
        generations = self.cache.lookup(prompt, llm_string)
        if generations:
            self._log(prompt, llm_string, generations[0], cache_hit=True)
        return generations

    def update(self, prompt, llm_string, return_val):
        """LangChain calls this after each miss, with the model's fresh answer."""
        self._log(prompt, llm_string, return_val[0], cache_hit=False)
        self.cache.update(prompt, llm_string, return_val)

    def clear(self, **kwargs):
        self.cache.clear(**kwargs)

    def _log(self, prompt, llm_string, generation, cache_hit):
        messages = [message["kwargs"] for message in json.loads(prompt)]
        row = {
            "request_id": str(uuid4()),
            "timestamp": datetime.now(UTC).isoformat(),
            "model": self.model,
            "cache_hit": cache_hit,
            "request_body": {
                "messages": convert_to_openai_messages(messages),
                # The model, its settings and its tools. The text itself may hold a secret.
                "llm": sha256(llm_string.encode()).hexdigest(),
            },
            "response_body": convert_to_openai_messages(generation.message),
            "finish_reason": generation.message.response_metadata.get("finish_reason"),
            # It is stored with the answer, so it leads from a hit to the miss that wrote it.
            "response_id": generation.message.id,
        }
        with self.path.open("a", encoding="utf-8") as log:
            log.write(json.dumps(row) + "\n")
