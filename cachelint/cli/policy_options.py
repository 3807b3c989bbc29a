"""The options that choose the policies to replay."""

import math
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cachelint.cli.judge_options import JudgeOptions
from cachelint.cli.options import option, pairs, share
from cachelint.cli.output import warn
from cachelint.errors import InputError

if TYPE_CHECKING:
    from cachelint.pipeline.policy import Policy
    from cachelint.replay.savings import Prices

BudgetOption = Annotated[
    float, option("--max-false-positive-rate", "The budget, as 0.05 or 5%.", "RATE", parser=share)
]
SampleOption = Annotated[
    int | None, option("--sample", "Replay only the latest N requests.", "N", min=1)
]
SavePolicyOption = Annotated[
    Path | None, option("--save-policy", "Write it with the templates that it used.", "FILE.toml")
]


@dataclass
class PriceOptions:
    price: Annotated[
        list[str] | None,
        option("--price", "Dollars a million tokens, where no cost is logged.", "[MODEL=]IN/OUT"),
    ] = None

    def prices(self) -> "Prices":
        from cachelint.replay.savings import ANY_MODEL, Price

        prices = {}
        for text in self.price or ():
            model, _, written = text.rpartition("=")
            try:
                amounts = [float(each.strip(" $")) for each in written.split("/")]
            except ValueError:
                amounts = []
            if len(amounts) not in (1, 2) or not all(0 <= each < math.inf for each in amounts):
                raise InputError(
                    f"--price {text!r} is not a price. Write dollars for a million input and "
                    "output tokens, as 2.50/10 or gpt-4o=2.50/10."
                )
            prices[model.strip() or ANY_MODEL] = Price(amounts[0], amounts[-1])
        return prices


@dataclass
class PolicyOptions:
    policy: Annotated[
        list[str] | None,
        option("--policy", "A file, LiteLLM's config.yaml, or a name such as raw.", "NAME|FILE"),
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

        settings = _settings("--set", self.set)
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


@dataclass
class AgainstOptions:
    """The old policy. `--threshold` and `--set` never reach it."""

    against: Annotated[
        str | None,
        option("--against", "Judge the change from this policy, not the budget.", "NAME|FILE"),
    ] = None
    against_threshold: Annotated[
        float | None, option("--against-threshold", "Its --threshold.", "X", min=-1, max=1)
    ] = None
    against_set: Annotated[
        list[str] | None, option("--against-set", "Its --set, as embedder=NAME.", "KEY=VALUE")
    ] = None

    @property
    def inputs(self) -> list[Path]:
        return [Path(self.against)] if self.against else []

    def load(self, judge: JudgeOptions) -> "Policy | None":
        """`--embedder` applies unless the old policy names its own: that may be the change."""
        from cachelint.pipeline.policy_file import load_policy, names_its_embedder

        if self.against is None:
            if self.against_threshold is not None or self.against_set:
                raise InputError("--against-threshold and --against-set need --against POLICY.")
            return None
        settings = _settings("--against-set", self.against_set)
        if "embedder" in settings or names_its_embedder(self.against):
            return load_policy(self.against, None, self.against_threshold, settings)
        if judge.embedder_url:
            settings.setdefault("embedder_url", judge.embedder_url)
        return load_policy(self.against, judge.embedder, self.against_threshold, settings)


def save_policy_to(path: Path, policy: "Policy") -> None:
    write_policy(path, policy)
    warn(f"Wrote {path}")


def write_policy(path: Path, policy: "Policy") -> None:
    from cachelint.common.output_files import write_whole
    from cachelint.replay.saved_policy import policy_files

    for file, content in policy_files(policy, path).items():
        write_whole(file, content)


def _settings(flag: str, values: list[str] | None) -> dict[str, Any]:
    return {key: _value(text) for key, text in pairs(flag, values).items()}


def _value(text: str) -> Any:
    """As in a policy file, but a plain word needs no quotes."""
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return text
