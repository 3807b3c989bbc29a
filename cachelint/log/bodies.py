"""Parse each distinct body of a log once."""

from collections.abc import Callable, Sequence
from itertools import repeat
from typing import Generic, TypeVar

import polars as pl

from cachelint.log.unreadable import Unreadable
from cachelint.request.parse import PastLimit

Result = TypeVar("Result")


class DistinctBodies(Generic[Result]):
    """`read` takes a body and the `parts` beside it. Its result is kept, and the body is not."""

    def __init__(
        self, parts: Sequence[str], read: Callable[..., Result | None], unreadable: Unreadable
    ) -> None:
        self._parts = parts
        self._read = read
        self._unreadable = unreadable
        self._results: dict[int, Result | None] = {}

    def of(self, batch: pl.DataFrame) -> list[Result | None]:
        parts = [name for name in self._parts if name in batch.columns]
        hashes = batch.select(pl.struct(parts).hash()).to_series().to_list()
        results = self._results
        new = {key: at for at, key in enumerate(hashes) if key not in results}
        fresh = read_each(batch[list(new.values())], self._parts, self._read, self._unreadable)
        results.update(zip(new, fresh, strict=True))
        return [results[key] for key in hashes]


def read_each(
    batch: pl.DataFrame,
    parts: Sequence[str],
    read: Callable[..., Result | None],
    unreadable: Unreadable,
) -> list[Result | None]:
    """A part that `batch` lacks is `None`."""
    last = max(at for at, name in enumerate(parts) if name in batch.columns)
    columns = [
        batch[name].to_list() if name in batch.columns else repeat(None)
        for name in parts[: last + 1]
    ]
    results = []
    for values in zip(*columns, strict=False):
        try:
            results.append(read(*values))
        except PastLimit as error:
            results.append(None)
            unreadable.add_body(values[0], str(error))
    return results
