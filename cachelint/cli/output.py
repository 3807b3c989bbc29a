"""Results go to standard output; progress and warnings to standard error."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

from cachelint.cli.options import option
from cachelint.errors import NoEvidenceError
from cachelint.render.escape import printable

if TYPE_CHECKING:
    from cachelint.render.view import View


class Format(StrEnum):
    TABLE = "table"
    JSON = "json"
    CSV = "csv"
    MARKDOWN = "markdown"


FormatOption = Annotated[
    Format, option("--format", "How to print the result.", case_sensitive=False)
]


def show(view: "View", format: Format) -> None:
    from cachelint.render.formats import as_csv, as_json, as_markdown

    match format:
        case Format.TABLE:
            from cachelint.render.terminal import print_blocks

            print_blocks(view.blocks)
        case Format.JSON:
            sys.stdout.write(as_json(view.document))
        case Format.MARKDOWN:
            sys.stdout.write(as_markdown(view.blocks))
        case Format.CSV:
            sys.stdout.write(as_csv(view))
            for warning in view.warnings:
                warn(warning)


def warn(message: str) -> None:
    print(printable(message), file=sys.stderr)


@contextmanager
def json_even_if_empty(format: Format, *lists: str) -> Iterator[None]:
    """A script that reads JSON gets a document also when there was nothing to check."""
    try:
        yield
    except NoEvidenceError as error:
        if format == Format.JSON:
            from cachelint.render.formats import as_json

            empty = {"hits": 0, "summary": str(error)} | {name: [] for name in lists}
            sys.stdout.write(as_json(empty))
        raise
