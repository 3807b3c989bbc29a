from pathlib import Path
from typing import Annotated

from cachelint.cli.judge_options import JudgeOptions
from cachelint.cli.log_options import LogOptions
from cachelint.cli.next_command import NextCommands, VerboseOption
from cachelint.cli.options import option
from cachelint.cli.output import Format, FormatOption, json_even_if_empty, show, warn
from cachelint.cli.policy_options import BudgetOption, PolicyOptions, PriceOptions, SampleOption


def overlap(
    log: LogOptions,
    policies: PolicyOptions,
    judge: JudgeOptions,
    pricing: PriceOptions,
    max_false_positive_rate: BudgetOption = 0.05,
    output: Annotated[
        Path | None, option("--output", "Write the plot here.", "FILE.png|svg", "-o")
    ] = None,
    sample: SampleOption = None,
    verbose: VerboseOption = False,
    format: FormatOption = Format.TABLE,
) -> None:
    """Can any threshold separate right hits from wrong ones?

    \b
    Example:
      cachelint overlap logs/ --output overlap.png
    """
    from cachelint.common.output_files import check_output, write_whole
    from cachelint.render.views.overlap import overlap_view
    from cachelint.replay.overlap import DEFAULT_POLICIES, overlap

    chosen, prices = policies.load(DEFAULT_POLICIES, judge), pricing.prices()
    source = log.open()
    if output:
        check_output(output, [".png", ".svg"], source.paths)
    with judge.models() as models, json_even_if_empty(format, "policies"):
        result = overlap(
            source, chosen, judge.settings(), models, max_false_positive_rate, sample, prices
        )
    commands = NextCommands(log, judge, max_false_positive_rate, policies, chosen)
    show(overlap_view(result, commands, verbose), format)
    if output:
        from cachelint.render.plots import overlap_plot

        write_whole(output, overlap_plot(result, output.suffix[1:].lower()))
        warn(f"Wrote {output}")
