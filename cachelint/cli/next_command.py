"""The commands that a result suggests. Each runs as printed, on the same rows and judge."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated

from cachelint.cli.judge_options import JudgeOptions
from cachelint.cli.log_options import LogOptions
from cachelint.cli.options import changed_flags, option
from cachelint.cli.policy_options import PolicyOptions

if TYPE_CHECKING:
    from cachelint.pipeline.policy import Policy

VerboseOption = Annotated[
    bool, option("--verbose", "Also print the breakdowns, the notes and what was skipped.")
]
_TAKE_A_BUDGET = ("replay", "overlap", "gate", "tune")
_DEFAULT_BUDGET = 0.05


@dataclass(frozen=True)
class NextCommands:
    log: LogOptions
    judge: JudgeOptions
    budget: float = _DEFAULT_BUDGET
    policy_options: PolicyOptions | None = None
    policies: Sequence["Policy"] = ()
    """What `policy_options` loaded."""

    def __call__(
        self,
        command: str,
        *arguments: str,
        policy: str | None = None,
        threshold: float | None = None,
    ) -> str:
        """`policy` is the name of one of `policies`, and `threshold` replaces its own."""
        if command == "inspect":  # It judges nothing.
            return self.log.command_line(command, *arguments)
        flags = self._policy_flags(policy, threshold) if policy else []
        if command in _TAKE_A_BUDGET and self.budget != _DEFAULT_BUDGET:
            flags += ["--max-false-positive-rate", f"{self.budget:g}"]
        return self.log.command_line(command, *arguments, *flags, *changed_flags(self.judge))

    def _policy_flags(self, name: str, threshold: float | None) -> list[str]:
        """A policy from a file has a name of its own, but --policy needs the file's."""
        options = self.policy_options or PolicyOptions()
        as_given = zip(self.policies, dict.fromkeys(options.policy or ()), strict=False)
        given = next((text for policy, text in as_given if policy.name == name), name)
        if threshold is not None:
            options = replace(options, threshold=threshold)
        return changed_flags(replace(options, policy=[given]))
