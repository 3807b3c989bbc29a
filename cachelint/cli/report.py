from pathlib import Path
from typing import Annotated

from cachelint.cli.judge_options import JudgeOptions
from cachelint.cli.log_options import LogOptions, SplitOption
from cachelint.cli.options import changed_flags, option
from cachelint.cli.output import emit
from cachelint.cli.policy_options import BudgetOption, PolicyOptions, PriceOptions, SampleOption
from cachelint.render.escape import printable


def report(
    log: LogOptions,
    policies: PolicyOptions,
    judge: JudgeOptions,
    pricing: PriceOptions,
    output: Annotated[Path, option("--output", "Write the report here.", "FILE.html", "-o")] = Path(
        "cachelint-report.html"
    ),
    include_text: Annotated[
        bool, option("--include-text", "Show example pairs, with personal data masked.")
    ] = False,
    max_false_positive_rate: BudgetOption = 0.05,
    sample: SampleOption = None,
    split_at: SplitOption = None,
) -> None:
    """All of it in one HTML file, for an incident review.

    \b
    Example:
      cachelint report logs/ --output report.html
    """
    from cachelint.common.output_files import check_output, write_whole
    from cachelint.render.headline import headline
    from cachelint.render.report import report_page
    from cachelint.replay.replay import DEFAULT_POLICIES
    from cachelint.report.report import DEFAULT_SAMPLE, report

    chosen, prices = policies.load(DEFAULT_POLICIES, judge), pricing.prices()
    source = log.open()
    check_output(output, [".html", ".htm"], source.paths)
    with judge.models() as models:
        result = report(
            source,
            chosen,
            judge.settings(),
            models,
            max_false_positive_rate,
            include_text,
            sample or DEFAULT_SAMPLE,
            prices,
            source.selection.window.split(split_at) if split_at else None,
        )
    flags = [*changed_flags(policies), *changed_flags(judge), *changed_flags(pricing)]
    if include_text:
        flags.append("--include-text")
    if max_false_positive_rate != 0.05:
        flags += ["--max-false-positive-rate", f"{max_false_positive_rate:g}"]
    if sample:
        flags += ["--sample", str(sample)]
    if split_at:
        flags += ["--split-at", split_at]
    write_whole(output, report_page(result, log.command_line("report", *flags)).encode())
    emit(printable(f"{headline(result).sentence} Wrote {output}") + "\n")
