"""Parse each distinct body of a log once."""

from collections.abc import Callable, Sequence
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
        last = max(map(self._parts.index, parts))
        rows = batch[list(new.values())].select(
            name if name in parts else pl.lit(None).alias(name) for name in self._parts[: last + 1]
        )
        for key, *values in zip(new, *(each.to_list() for each in rows), strict=True):
            try:
                results[key] = self._read(*values)
            except PastLimit as error:
                results[key] = None
                self._unreadable.add(str(error))
        return [results[key] for key in hashes]
