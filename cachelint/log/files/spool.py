"""Records of text as a table that Polars can scan as often as it likes."""

import tempfile
from collections.abc import Iterable, Iterator
from itertools import chain

import polars as pl

Record = dict[str, str | None]
_CHARACTERS_HELD = 50_000_000


def spooled(records: Iterable[Record]) -> Iterator[pl.LazyFrame]:
    """In nameless temporary files, so that memory stays flat and a kill leaves nothing behind."""
    rows: list[Record] = []
    size = 0
    for record in records:
        rows.append(record)
        size += sum(map(len, filter(None, record.values()))) + 100 * len(record)
        if size > _CHARACTERS_HELD:
            file = tempfile.TemporaryFile()  # noqa: SIM115 (the scan keeps it open)
            _frame(rows).write_parquet(file, compression="lz4", statistics=False)
            file.seek(0)
            yield pl.scan_parquet(file)
            rows, size = [], 0
    if rows:
        yield _frame(rows).lazy()


def _frame(rows: list[Record]) -> pl.DataFrame:
    return pl.from_dicts(rows, dict.fromkeys(chain.from_iterable(rows), pl.String))
