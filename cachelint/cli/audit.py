import io
from pathlib import Path
from typing import Annotated

import typer

from cachelint.cli.judge_options import JudgeOptions
from cachelint.cli.log_options import LogOptions, SplitOption
from cachelint.cli.next_command import NextCommands, VerboseOption
from cachelint.cli.options import listed, option
from cachelint.cli.output import (
    FormatOrMetrics,
    FormatOrMetricsOption,
    json_even_if_empty,
    metrics_even_if_quiet,
    show,
)
from cachelint.errors import InputError, NoEvidenceError


def audit(
    log: LogOptions,
    judge: JudgeOptions,
    by: Annotated[
        list[str] | None, option("--by", "Also give the rate by this column.", "COLUMN")
    ] = None,
    select: Annotated[
        list[str] | None, option("--select", "List only these rules.", "RULE")
    ] = None,
    ignore: Annotated[
        list[str] | None, option("--ignore", "Do not list these rules.", "RULE")
    ] = None,
    fail_on: Annotated[
        list[str] | None,
        option("--fail-on", "Exit 1 on error, warning, note or a rule.", "LEVEL|RULE"),
    ] = None,
    hits: Annotated[
        Path | None, option("--hits", "Write each hit's verdict here.", "FILE.parquet")
    ] = None,
    entries: Annotated[
        Path | None,
        option("--entries", "Write each entry's verdict and its key here.", "FILE.csv"),
    ] = None,
    sample: Annotated[
        int | None, option("--sample", "Read only about N hits, drawn evenly.", "N", min=1)
    ] = None,
    split_at: SplitOption = None,
    verbose: VerboseOption = False,
    format: FormatOrMetricsOption = FormatOrMetrics.TABLE,
) -> None:
    """Which hits were wrong, and why?

    \b
    Example:
      cachelint audit logs/ --by tenant --hits verdicts.parquet
    """
    from cachelint.audit.audit import audit
    from cachelint.audit.entries import entries_of
    from cachelint.audit.findings import chosen_rules, tripwire
    from cachelint.audit.gaps import gap_that_could_hide
    from cachelint.common.output_files import check_output, write_whole
    from cachelint.render.entries import ENTRIES_SUFFIXES, entries_file
    from cachelint.render.views.audit import audit_view

    trips = tripwire(listed(fail_on))
    shown = chosen_rules(listed(select), listed(ignore))
    for rule in chosen_rules():
        if rule.id in listed(fail_on) and rule not in shown:
            raise InputError(
                f"--fail-on {rule.id} could never trip, since --select or --ignore leaves it out."
            )
    with metrics_even_if_quiet(format, "audit"):
        source = log.open()
    split = source.selection.window.split(split_at) if split_at else None
    if hits:
        check_output(hits, [".parquet"], [*source.paths, *judge.inputs])
    if entries:
        check_output(entries, ENTRIES_SUFFIXES, [*source.paths, *judge.inputs])
        if hits and hits.resolve() == entries.resolve():
            raise InputError("--hits and --entries name one file. Give each its own.")
    with (
        judge.models() as models,
        json_even_if_empty(format, "findings", "skipped"),
        metrics_even_if_quiet(format, "audit"),
    ):
        result = audit(
            source,
            judge.settings(),
            models,
            by or (),
            listed(select),
            listed(ignore),
            sample,
            split,
        )
    if hits:
        result.hits().write_parquet(content := io.BytesIO())
        write_whole(hits, content.getvalue())
    if entries:
        write_whole(entries, entries_file(entries_of(result.judgement), entries.suffix))
    # A finding that --fail-on names is shown like one that --select does.
    named = [each.rule for each in result.findings if each.rule in listed(fail_on)]
    selected = [rule for rule in listed(select) if rule not in listed(ignore)]
    asked_for = dict.fromkeys(selected + named)
    show(audit_view(result, NextCommands(log, judge), by or (), asked_for, verbose), format)
    if any(map(trips, result.findings)):
        raise typer.Exit(1)
    if unrun := [each for each in result.skipped if each.rule in listed(fail_on)]:
        raise NoEvidenceError(f"--fail-on {unrun[0].rule} could not be checked: {unrun[0].reason}.")
    if fail_on and (gap := gap_that_could_hide(result, listed(fail_on))):
        raise NoEvidenceError(f"--fail-on cannot pass: {gap}. See them with cachelint inspect.")
    if fail_on and result.rate.hits < result.coverage.hits:
        raise NoEvidenceError("A sample can miss a rare fault, so --fail-on cannot pass on one.")
    if fail_on and result.rate.unsure == result.rate.hits:
        raise NoEvidenceError("Every hit is unsure, so --fail-on cannot pass. Give --labels.")
