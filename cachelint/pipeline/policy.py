"""A cache policy, as data."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Annotated, Literal

from msgspec import Meta

from cachelint.common.declared_values import Count, Share
from cachelint.pipeline.classifier import Classifier
from cachelint.pipeline.functions import Function
from cachelint.pipeline.gateway_keys import GATEWAY_KEYS
from cachelint.pipeline.message_text import MessageText
from cachelint.templates.parts import DocumentsMatch
from cachelint.templates.templates import Templates

DEFAULT_EMBEDDER = "sentence-transformers/all-mpnet-base-v2"
DEFAULT_THRESHOLD = 0.95
LOGGED_VECTORS = "column:"
"""An embedder named `column:NAME` is the vectors in that column of the log."""

Unit = Literal["cosine-similarity", "cosine-distance", "gptcache"]
UNITS: dict[Unit, tuple[int, int]] = {
    "cosine-similarity": (1, 0),
    "cosine-distance": (-1, 1),
    "gptcache": (2, -1),
}
"""The slope and offset that turn a threshold in each unit into a cosine similarity."""

Match = Literal[
    "context", "settings", "all-but-question", "nothing", "litellm", "litellm-exact", "bifrost"
]
WORKLOAD_SETTINGS = (
    "description",
    "cache",
    "embed",
    "threshold",
    "match",
    "check",
    "classifier",
    "confidence",
    "ttl",
    "ignore_slots",
    "documents",
)
"""Those in which one workload may differ from the rest."""


@dataclass(frozen=True)
class Policy:
    """Each field is a key of a policy file, whose value is checked against the field's type.

    docs/policies.md describes them.
    """

    name: str
    description: str = ""
    cache: bool = True

    embed: Literal["prompt", "payload", "messages", "nothing"] | Function = "payload"
    messages: MessageText = field(default_factory=MessageText)
    embedder: str = DEFAULT_EMBEDDER
    embedder_url: str = ""
    stands_in_for: str = ""
    threshold: Annotated[float, Meta(ge=-1, le=2)] = DEFAULT_THRESHOLD
    """Cosine similarity, whatever unit the file has it in. There, a distance can reach 2."""
    threshold_unit: Unit = "cosine-similarity"
    threshold_setting: str = ""

    scope: Literal["all"] | tuple[str, ...] | Function = "all"
    required_scope: tuple[str, ...] = ()
    match: Match = "context"

    check: Literal["none", "fingerprint", "identical", "settings", "verify", "adaptive"] = "none"
    verifier: Literal["local", "llm"] | Function = "local"
    verifier_cost: Annotated[float, Meta(ge=0, le=100)] = 0.0
    """Of one call, in dollars."""
    error_budget: Share = 0.02
    classifier: Classifier | None = None
    confidence: Share = 0.95

    ttl: timedelta | None = None
    hit_refreshes_ttl: bool = False
    capacity: Count = 0
    eviction: Literal["lru", "fifo"] = "lru"
    evict_at_once: Count = 1
    invalidate: bool = False
    store_unfit: bool = True
    honour_bypass: bool = False

    ignore_slots: tuple[str, ...] = ()
    documents: DocumentsMatch = "ordered"
    workloads: Mapping[str, "Policy"] = field(default_factory=dict)
    templates: Templates | None = None

    def for_workload(self, workload: str) -> "Policy":
        return self.workloads.get(workload, self)

    @property
    def variants(self) -> list["Policy"]:
        return [self, *self.workloads.values()]

    @property
    def reads_bodies(self) -> bool:
        """The team's own functions, and a gateway's key, need each request as it was sent."""
        return self.has_functions or any(each.match in GATEWAY_KEYS for each in self.variants)

    @property
    def has_functions(self) -> bool:
        return any(
            isinstance(setting, Function)
            for each in self.variants
            for setting in (each.embed, each.scope, each.verifier)
        )

    @property
    def serves_repeats_at_once(self) -> bool:
        """An equal fingerprint needs no search and no check."""
        return self.check in ("fingerprint", "verify", "adaptive") or self.classifier is not None

    @property
    def vector_column(self) -> str | None:
        is_logged = self.embedder.startswith(LOGGED_VECTORS)
        return self.embedder.removeprefix(LOGGED_VECTORS) if is_logged else None

    def in_own_unit(self, similarity: float) -> float:
        slope, offset = UNITS[self.threshold_unit]
        return round((similarity - offset) / slope, 6) + 0.0  # Adding 0.0 turns -0.0 into 0.0.
