"""Which format a file is in: by its name or, where that does not say, by how it starts."""

import re
from collections.abc import Collection
from itertools import islice
from typing import Literal

from cachelint.errors import InputError
from cachelint.log.files.csv_rows import LINES_ABOVE_THE_HEADER, known_names
from cachelint.log.files.inputs import Input

Format = Literal["parquet", "jsonl", "json", "csv"]

_FORMATS: dict[str, Format] = {
    "parquet": "parquet",
    "pq": "parquet",
    "parq": "parquet",
    "jsonl": "jsonl",
    "ndjson": "jsonl",
    "json": "json",
    "csv": "csv",
    "tsv": "csv",
}
# What compression and rotation add: app.jsonl.2.gz, app.csv-20260706.
_ADDED_TO_A_NAME = re.compile(r"(\.(gz|zstd?|bz2|xz)|[._-]\d+)+$")
_JSON_OBJECT = r'\s*\{\s*"[^"]'
_JSON_DOCUMENT = re.compile(rf"\s*(\[\s*)*({_JSON_OBJECT}|\{{\s*\}}|\[\s*\])")
SQLITE_START = b"SQLite format 3\0"
_LOOKED_AT = 1 << 16


def format_by_name(name: str) -> Format | None:
    return _FORMATS.get(_ADDED_TO_A_NAME.sub("", name.lower()).rpartition(".")[2])


def format_of(file: Input, headers: Collection[str]) -> Format | None:
    """`headers` are the names by which to know the header line of a CSV file."""
    if file.is_remote:
        return format_by_name(file.name) or "parquet"
    if not file.size():
        return "jsonl"
    if format := format_by_name(file.name):
        return format
    start = file.start(_LOOKED_AT)
    if start.startswith(SQLITE_START):
        raise InputError(
            f"{file.name} is an SQLite database. Name it alone, by its path and uncompressed."
        )
    return _format_by_content(start, headers)


def _format_by_content(start: bytes, headers: Collection[str]) -> Format | None:
    if start.startswith(b"PAR1"):
        return "parquet"
    # Only ASCII tells here. Without the rest, it reads the same in every encoding.
    text = start.replace(b"\0", b"").decode("ascii", "ignore")
    if _JSON_DOCUMENT.match(text):
        return "json"
    lines = list(islice(text.splitlines(), LINES_ABOVE_THE_HEADER))
    # A log that was rotated by size may start in the middle of a line.
    if any(re.match(_JSON_OBJECT, line) for line in lines):
        return "jsonl"
    if any(known_names(line, headers) >= 2 for line in lines):
        return "csv"
    return None if start.strip() else "jsonl"
