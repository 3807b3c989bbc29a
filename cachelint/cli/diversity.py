from enum import StrEnum
from typing import Annotated

import typer

from cachelint.cli.log_options import LogOptions, SplitOption
from cachelint.cli.options import option
from cachelint.cli.output import (
    FormatOrMetrics,
    FormatOrMetricsOption,
    json_even_if_empty,
    metrics_even_if_quiet,
    show,
)
from cachelint.errors import NoEvidenceError


class FailOn(StrEnum):
    COLLAPSED = "collapsed"
    WATCH = "watch"


def diversity(
    log: LogOptions,
    by: Annotated[
        list[str] | None,
        option("--by", "Group by tenant, minute, hour, day, a column. Default: model.", "COLUMN"),
    ] = None,
    split_at: SplitOption = None,
    fail_on: Annotated[
        FailOn | None, option("--fail-on", "Exit 1 at this status or worse.", case_sensitive=False)
    ] = None,
    limit: Annotated[
        int | None,
        option("--limit", "Most groups. Default: 40 in a table, else 1,000.", "N", min=1),
    ] = None,
    format: FormatOrMetricsOption = FormatOrMetrics.TABLE,
) -> None:
    """Is the cache collapsing, and where?

    \b
    Example:
      cachelint diversity https://me@clickhouse.example:8443/llm --since 6h
    """
    from cachelint.render.views.diversity import GROUPS_SHOWN, diversity_view
    from cachelint.triage import diversity as triage
    from cachelint.triage.status import Status

    with json_even_if_empty(format, "groups"), metrics_even_if_quiet(format, "diversity"):
        source = log.open()
        split = source.selection.window.split(split_at) if split_at else None
        result = triage.diversity(
            source, by or ["model"], max(limit or 0, triage.MAX_GROUPS), split
        )
    shown = result.worst(limit) if limit else result
    show(diversity_view(shown, log.command_line, limit or GROUPS_SHOWN), format)
    if fail_on is None:
        return
    if any(group.status.rank <= Status(fail_on).rank for group in result.current):
        raise typer.Exit(1)
    if not result.current and format != FormatOrMetrics.PROMETHEUS:
        raise NoEvidenceError("There is no hit after the split, so --fail-on cannot pass.")
    if result.is_incomplete:
        raise NoEvidenceError("Some of the log could not be read, so --fail-on cannot pass.")
    if any(group.is_unjudged for group in result.current):
        raise NoEvidenceError(
            "The hits of some group could not be judged, so --fail-on cannot pass. "
            "Log the bodies, widen --lookback, or use fewer groups."
        )
