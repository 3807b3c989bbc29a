from typing import Annotated

from cachelint.cli.log_options import LogOptions
from cachelint.cli.options import option
from cachelint.cli.output import Format, FormatOption, json_even_if_empty, show


def diversity(
    log: LogOptions,
    by: Annotated[
        list[str] | None,
        option("--by", "Group by tenant, user, hour, day or any column. Default: model.", "COLUMN"),
    ] = None,
    limit: Annotated[
        int | None,
        option("--limit", "Most groups. Default: 40 in a table, else 1,000.", "N", min=1),
    ] = None,
    format: FormatOption = Format.TABLE,
) -> None:
    """Is the cache collapsing, and where?

    \b
    Example:
      cachelint diversity https://me@clickhouse.example:8443/llm --since 6h
    """
    from cachelint.render.views.triage import GROUPS_SHOWN, diversity_view
    from cachelint.triage import diversity as triage

    with json_even_if_empty(format, "groups"):
        result = triage.diversity(log.open(), by or ["model"], max(limit or 0, triage.MAX_GROUPS))
    if limit:
        result = result.worst(limit)
    show(diversity_view(result, log.command_line, limit or GROUPS_SHOWN), format)
