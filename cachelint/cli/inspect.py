from cachelint.cli.log_options import LogOptions
from cachelint.cli.output import Format, FormatOption, json_even_if_empty, show


def inspect(log: LogOptions, format: FormatOption = Format.TABLE) -> None:
    """How is this log read, and what could it be checked for?

    \b
    Example:
      cachelint inspect litellm-export.jsonl.gz
    """
    from cachelint.log.inspect import inspect
    from cachelint.render.views.inspect import inspect_view

    with json_even_if_empty(format, "fields"):
        result = inspect(log.open())
    show(inspect_view(result), format)
