from pathlib import Path
from typing import Annotated

from cachelint.cli.log_options import LogOptions
from cachelint.cli.options import option
from cachelint.cli.output import Format, FormatOption, show


def pull(
    log: LogOptions,
    output: Annotated[Path, option("--output", "Write the log here.", "FILE.parquet", "-o")],
    keep: Annotated[
        list[str] | None, option("--keep", "One more column to copy.", "COLUMN")
    ] = None,
    format: FormatOption = Format.TABLE,
) -> None:
    """Copy a window of a log into one Parquet file, for CI or for work offline.

    \b
    Example:
      cachelint pull https://me@clickhouse.example --since 7d -o week.parquet
    """
    from cachelint.common.output_files import check_output, writing_whole
    from cachelint.log.pull import pull
    from cachelint.render.views.inspect import pull_view

    source = log.open()
    check_output(output, [".parquet"], source.paths)
    with writing_whole(output, private=True) as file:
        coverage, earlier = pull(source, file, keep or ())
    show(pull_view(coverage, earlier, output), format)
