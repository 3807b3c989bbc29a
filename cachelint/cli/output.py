"""Results go to standard output; progress and warnings to standard error."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from cachelint.cli.options import option
from cachelint.errors import InputError, NoEvidenceError
from cachelint.render.escape import printable

if TYPE_CHECKING:
    from cachelint.render.view import View


class Format(StrEnum):
    TABLE = "table"
    JSON = "json"
    CSV = "csv"
    MARKDOWN = "markdown"


class FormatOrMetrics(StrEnum):
    """For the commands that a monitoring job runs."""

    TABLE = "table"
    JSON = "json"
    CSV = "csv"
    MARKDOWN = "markdown"
    PROMETHEUS = "prometheus"


FormatOption = Annotated[
    Format, option("--format", "How to print the result.", case_sensitive=False)
]
FormatOrMetricsOption = Annotated[
    FormatOrMetrics, option("--format", "How to print the result.", case_sensitive=False)
]


def show(view: "View", format: Format | FormatOrMetrics) -> None:
    from cachelint.render.formats import as_csv, as_json, as_markdown

    match format.value:
        case Format.TABLE:
            from cachelint.render.terminal import for_terminal

            emit(for_terminal(view.blocks))
        case Format.JSON:
            _emit_utf8(as_json(view.document))
        case Format.MARKDOWN:
            _emit_utf8(as_markdown(view.blocks))
        case Format.CSV:
            _emit_utf8(as_csv(view))
            for warning in view.warnings:
                warn(warning)
        case FormatOrMetrics.PROMETHEUS:
            from cachelint.render.metrics import as_prometheus

            _emit_utf8(as_prometheus(view.metrics))


def emit(text: str) -> None:
    """A reader that stops early, such as `head`, must not change the exit code."""
    try:
        print(text, end="", flush=True)
    except OSError as error:
        # Or Python would fail again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            raise InputError(f"Cannot write the output: {error.strerror}.") from error


def _emit_utf8(text: str) -> None:
    """A program reads this, whatever the terminal's encoding is."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    emit(text)


def warn(message: str) -> None:
    print(printable(message), file=sys.stderr)


@contextmanager
def json_even_if_empty(format: Format | FormatOrMetrics, *lists: str) -> Iterator[None]:
    """A script that reads JSON gets a document also when there was nothing to check."""
    try:
        yield
    except NoEvidenceError as error:
        if format == Format.JSON:
            from cachelint.render.formats import as_json

            empty = {"hits": 0, "summary": str(error)} | {name: [] for name in lists}
            _emit_utf8(as_json(empty))
        raise


@contextmanager
def metrics_even_if_quiet(format: FormatOrMetrics, command: str) -> Iterator[None]:
    """To Prometheus, a quiet window is a measurement like any other, and no failure."""
    try:
        yield
    except NoEvidenceError as error:
        if format != FormatOrMetrics.PROMETHEUS:
            raise
        from cachelint.render.metrics import as_prometheus, quiet_metrics

        _emit_utf8(as_prometheus(quiet_metrics(command, error)))
        raise typer.Exit from None
