"""A library's failure to read a file, as a message that holds nothing of the file's content."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import polars as pl

from cachelint.errors import InputError, first_line

# Libraries put the value at fault in quotes or brackets, after they have said what went wrong.
_FROM_THE_FIRST_QUOTE = re.compile(r"""["`\[{].*|(?<![a-z]{2})'.*""")


@contextmanager
def reading(name: str) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError as error:
        raise InputError(f"{name} does not exist. Check the path.") from error
    except (pl.exceptions.PolarsError, OSError) as error:
        said = getattr(error, "strerror", None) or first_line(error)
        reason = _FROM_THE_FIRST_QUOTE.sub("", said).strip(" :") or type(error).__name__
        raise InputError(f"Cannot read {name}: {reason}. Check that it is complete.") from error
