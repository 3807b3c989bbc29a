from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from cachelint.cli.judge_options import JudgeOptions
from cachelint.cli.log_options import LogOptions
from cachelint.cli.options import option, share
from cachelint.cli.output import Format, FormatOption, json_even_if_empty, show
from cachelint.cli.policy_options import BudgetOption, PolicyOptions


def tune(
    log: LogOptions,
    policies: PolicyOptions,
    judge: JudgeOptions,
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
    from cachelint.common.output_files import check_output, write_whole
    from cachelint.pipeline.policy import DEFAULT_THRESHOLD
    from cachelint.pipeline.policy_file import built_in_policies
    from cachelint.render.views.labels import labels_file
    from cachelint.render.views.tune import tune_view
    from cachelint.tune.policy_files import policy_files
    from cachelint.tune.tune import tune

    source = log.open()
    check_output(output, [".toml"], [*source.paths, *judge.inputs, log.config])
    (base,) = PolicyOptions().load(["fingerprint"], judge)
    own = [name for name in built_in_policies() if source.columns.gateway.id.startswith(name)]
    # The threshold is what is searched for, so a preset needs none.
    named = [name for name in policies.policy or own if name in built_in_policies()]
    preset = replace(policies, policy=named, threshold=DEFAULT_THRESHOLD).load_one(judge)
    preset = preset if preset and preset.threshold_setting else None
    with judge.models() as models, json_even_if_empty(format, "workloads"):
        result = tune(
            source, max_false_positive_rate, judge.settings(), models, base, preset, holdout
        )
    labels = judge.labels
    if result.supported:
        if result.derived_keys is not None:
            labels = output.with_suffix(".labels.csv")
            write_whole(labels, labels_file(result.derived_keys, labels))
        for path, content in policy_files(result, output).items():
            write_whole(path, content)
    flags = ["--policy", str(output), "--max-false-positive-rate", f"{max_false_positive_rate:g}"]
    flags += ["--labels", str(labels)] if labels else []
    show(tune_view(result, output, log.command_line("gate", *flags)), format)
    if not result.supported:
        raise typer.Exit(3)
