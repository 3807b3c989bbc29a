from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cachelint.cli.judge_options import JudgeOptions
from cachelint.cli.log_options import LogOptions
from cachelint.cli.options import option, pairs, share
from cachelint.cli.output import Format, FormatOption, json_even_if_empty, show
from cachelint.cli.policy_options import BudgetOption, PolicyOptions, PriceOptions, write_policy
from cachelint.errors import InputError

if TYPE_CHECKING:
    from cachelint.pipeline.policy import Policy

_CHOSEN_BY_TUNE = {
    *("cache", "embed", "threshold", "threshold_unit", "match", "check"),
    *("classifier", "confidence", "workloads", "templates"),
}


def tune(
    log: LogOptions,
    policies: PolicyOptions,
    judge: JudgeOptions,
    pricing: PriceOptions,
    max_false_positive_rate: BudgetOption = 0.05,
    output: Annotated[Path, option("--output", "Write the policy here.", "FILE.toml", "-o")] = Path(
        "policy.toml"
    ),
    holdout: Annotated[
        float, option("--holdout", "The later part, kept for testing.", "SHARE", parser=share)
    ] = 0.5,
    format: FormatOption = Format.TABLE,
) -> None:
    """What should I change? Name your own cache with --policy to get its settings too.

    \b
    Example:
      cachelint tune logs/ --max-false-positive-rate 1% --output policy.toml
    """
    from cachelint.common.output_files import check_output
    from cachelint.labels.files import write_labels
    from cachelint.render.views.tune import Paths, tune_view
    from cachelint.tune.tune import tune

    base, prices = _base(policies, judge), pricing.prices()
    source = log.open()
    own_cache = _own_cache(policies, judge, source.columns.gateway.id)
    candidate = output.with_suffix(".candidate.toml")
    for path in (output, candidate):
        check_output(path, [".toml"], [*source.paths, *judge.inputs, log.config])
    with judge.models() as models, json_even_if_empty(format, "workloads"):
        budget, settings = max_false_positive_rate, judge.settings()
        result = tune(source, budget, settings, models, base, own_cache, holdout, prices)

    labels = judge.labels
    if result.supported:
        if result.derived_keys is not None:
            labels = output.with_suffix(".labels.csv")
            write_labels(labels, result.derived_keys)
        write_policy(output, replace(result.policy, name=output.stem))
    if result.proposal:
        write_policy(candidate, replace(result.proposal.policy, name=candidate.stem))
    show(tune_view(result, Paths(output, candidate, labels), log.command_line), format)
    if not result.supported:
        raise typer.Exit(3)


def _base(policies: PolicyOptions, judge: JudgeOptions) -> "Policy":
    """What the search starts from. `--set` is about it, unless there is a `--policy`."""
    changes = None if policies.policy else policies.set
    if chosen := _CHOSEN_BY_TUNE & pairs("--set", changes).keys():
        raise InputError(f"tune chooses {min(chosen)} itself. Leave it out of --set.")
    return PolicyOptions(set=changes).load(["fingerprint"], judge)[0]


def _own_cache(policies: PolicyOptions, judge: JudgeOptions, gateway: str) -> "Policy | None":
    """The one named, or the preset of the gateway that wrote the log."""
    from cachelint.pipeline.policy import DEFAULT_THRESHOLD
    from cachelint.pipeline.policy_file import built_in_policies

    if not policies.policy:
        policies = PolicyOptions([name for name in built_in_policies() if gateway.startswith(name)])
    # The threshold is what is searched for, so a preset needs none.
    return replace(policies, threshold=DEFAULT_THRESHOLD).load_one(judge)
