"""The file that `audit --entries` writes."""

import io

import polars as pl

from cachelint.render.formats import as_csv
from cachelint.render.view import View

ENTRIES_SUFFIXES = (".csv", ".parquet")


def entries_file(entries: pl.DataFrame, suffix: str) -> bytes:
    if suffix.lower() == ".parquet":
        entries.write_parquet(content := io.BytesIO())
        return content.getvalue()
    return as_csv(View([], {}, entries.to_dicts(), entries.columns)).encode()
