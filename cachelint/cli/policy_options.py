"""The options that choose the policies to replay."""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cachelint.cli.judge_options import JudgeOptions
from cachelint.cli.options import option, pairs, share
from cachelint.errors import InputError

if TYPE_CHECKING:
    from cachelint.pipeline.policy import Policy

BudgetOption = Annotated[
    float, option("--max-false-positive-rate", "The budget, as 0.05 or 5%.", "RATE", parser=share)
]
SampleOption = Annotated[
    int | None, option("--sample", "Replay only the latest N requests.", "N", min=1)
]


@dataclass
class PolicyOptions:
    policy: Annotated[
        list[str] | None,
        option("--policy", "A file, or raw, fingerprint, litellm and so on.", "NAME|FILE"),
    ] = None
    threshold: Annotated[
        float | None, option("--threshold", "Cosine similarity. Default: 0.95.", "X", min=-1, max=1)
    ] = None
    set: Annotated[
        list[str] | None, option("--set", "Change a setting of the policy, as ttl=1h.", "KEY=VALUE")
    ] = None

    @property
    def inputs(self) -> list[Path]:
        return list(map(Path, self.policy or ()))

    def load(self, defaults: Sequence[str], judge: JudgeOptions) -> list["Policy"]:
        from cachelint.pipeline.policy_file import load_policy

        settings = {key: _value(text) for key, text in pairs("--set", self.set).items()}
        if judge.embedder_url:
            if not judge.embedder:
                raise InputError("--embedder-url needs the model's name. Give it with --embedder.")
            settings["embedder_url"] = judge.embedder_url
        return [
            load_policy(name, judge.embedder, self.threshold, settings)
            for name in dict.fromkeys(self.policy or defaults)
        ]

    def load_one(self, judge: JudgeOptions) -> "Policy | None":
        policies = self.load((), judge)
        if len(policies) > 1:
            raise InputError("This command takes one --policy. Run it once for each.")
        return policies[0] if policies else None


def _value(text: str) -> Any:
    """As in a policy file, but a plain word needs no quotes."""
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return text
