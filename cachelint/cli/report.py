from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cachelint.cli.judge_options import JudgeOptions
from cachelint.cli.log_options import LogOptions, SplitOption
from cachelint.cli.options import changed_flags, option
from cachelint.cli.output import emit
from cachelint.cli.policy_options import BudgetOption, PolicyOptions, PriceOptions, SampleOption
from cachelint.render.escape import printable

if TYPE_CHECKING:
    from cachelint.log.window import Window
    from cachelint.render.page.commands import Commands
    from cachelint.render.view import NextCommand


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
    from cachelint.render.page.first_screen import first_screen
    from cachelint.render.report import report_page
    from cachelint.replay.replay import DEFAULT_POLICIES
    from cachelint.report.report import DEFAULT_SAMPLE, report

    chosen, prices = policies.load(DEFAULT_POLICIES, judge), pricing.prices()
    source = log.open()
    split = source.selection.window.split(split_at) if split_at else None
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
            split,
        )
    flags = changed_flags(policies)
    if include_text:
        flags.append("--include-text")
    if max_false_positive_rate != 0.05:
        flags += ["--max-false-positive-rate", f"{max_false_positive_rate:g}"]
    if sample:
        flags += ["--sample", str(sample)]
    if split:
        flags += ["--split-at", split.isoformat()]
    commands = _commands(_pinned(log, source.selection.window), judge, pricing, flags)
    write_whole(output, report_page(result, commands).encode())
    emit(printable(f"{first_screen(result, commands).sentence} Wrote {output}") + "\n")


def _pinned(log: LogOptions, window: "Window") -> LogOptions:
    """A page is read later, when `--since 24h` would name other rows."""
    since, until = (each.isoformat() if each else None for each in (window.since, window.until))
    return replace(log, since=since, until=until)


def _commands(
    log: LogOptions, judge: JudgeOptions, pricing: PriceOptions, own_flags: list[str]
) -> "Commands":
    from cachelint.render.page.commands import Commands

    def with_flags(*flags: str) -> "NextCommand":
        return lambda command, *arguments: log.command_line(command, *arguments, *flags)

    judging = with_flags(*changed_flags(judge))
    replaying = with_flags(*changed_flags(judge), *changed_flags(pricing))
    return Commands(replaying("report", *own_flags), log.command_line, judging, replaying)
