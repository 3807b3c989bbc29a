"""A cache policy as data, and the key that it gives a request."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

from cachelint.pipeline.templates import Extraction
from cachelint.request.canonical import Request

DEFAULT_EMBEDDER = "sentence-transformers/all-mpnet-base-v2"
DEFAULT_THRESHOLD = 0.95


class CacheKey(NamedTuple):
    partition: Hashable
    """Only requests with equal partitions may share an answer."""
    text: str
    """What is embedded, to find the nearest entry in the partition."""


@dataclass(frozen=True)
class Policy:
    name: str
    description: str = ""
    embed: Literal["prompt", "payload", "nothing"] = "payload"
    embedder: str = DEFAULT_EMBEDDER
    threshold: float = DEFAULT_THRESHOLD
    """Cosine similarity."""
    scope: Literal["all"] | tuple[str, ...] = "all"
    match_context: bool = True
    check: Literal["none", "fingerprint", "identical"] = "none"

    def key(
        self, request: Request, extraction: Extraction, scope: Mapping[str, object]
    ) -> CacheKey:
        names = sorted(scope) if self.scope == "all" else self.scope
        partition: list[object] = [scope.get(name) for name in names]
        if self.match_context:
            partition.append(extraction.context)
        # Looking up by the check, rather than checking the nearest entry, never loses a true
        # repeat to another entry that the embedder cannot tell from it.
        if self.check == "fingerprint":
            partition.append(extraction.fingerprint)
        elif self.check == "identical":
            partition.append(request.key)
        if self.embed == "nothing":
            return CacheKey(tuple(partition), "")
        return CacheKey(
            tuple(partition), request.prompt_text if self.embed == "prompt" else extraction.text
        )
