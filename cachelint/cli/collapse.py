from typing import Annotated

from cachelint.cli.log_options import LogOptions
from cachelint.cli.options import option
from cachelint.cli.output import Format, FormatOption, json_even_if_empty, show


def collapse(
    log: LogOptions,
    limit: Annotated[
        int | None,
        option("--limit", "Most entries. Default: 20 in a table, else 10,000.", "N", min=1),
    ] = None,
    format: FormatOption = Format.TABLE,
) -> None:
    """Which entries do I evict, since when, and who was hit?

    \b
    Example:
      cachelint collapse logs/ --format csv > evict.csv
    """
    from cachelint.render.views.collapse import ENTRIES_SHOWN, collapse_view
    from cachelint.triage import collapse as triage

    with json_even_if_empty(format, "entries"):
        result = triage.collapse(log.open(), limit or triage.MAX_ENTRIES)
    show(collapse_view(result, log.command_line, limit or ENTRIES_SHOWN), format)
