"""The options that choose the policies to replay."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cachelint.cli.options import option, share

if TYPE_CHECKING:
    from cachelint.pipeline.policy import Policy

BudgetOption = Annotated[
    float, option("--max-false-positive-rate", "The budget, as 0.05 or 5%.", "RATE", parser=share)
]


@dataclass
class PolicyOptions:
    policy: Annotated[
        list[str] | None,
        option("--policy", "raw, extract, fingerprint, exact or a file.", "NAME|FILE"),
    ] = None
    threshold: Annotated[
        float | None, option("--threshold", "Cosine similarity. Default: 0.95.", "X", min=-1, max=1)
    ] = None

    @property
    def inputs(self) -> list[Path]:
        return list(map(Path, self.policy or ()))

    def load(self, defaults: Sequence[str], embedder: str | None) -> list["Policy"]:
        from cachelint.pipeline.policy_file import load_policy

        return [
            load_policy(name, embedder, self.threshold)
            for name in dict.fromkeys(self.policy or defaults)
        ]
