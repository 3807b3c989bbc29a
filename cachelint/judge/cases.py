"""Many pairs are the same case again. Python looks at each distinct case once."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

import polars as pl

Result = TypeVar("Result")


@dataclass(frozen=True)
class Results(Generic[Result]):
    """What a test found, once for each distinct case, and the case of each pair."""

    results: list[Result]
    numbers: pl.Series

    def where(self, test: Callable[[Result], object]) -> pl.Series:
        return where_number(self.numbers, None, lambda at: test(self.results[at]))


def distinct_cases(columns: list[pl.Series], among: pl.Series) -> tuple[list[int], pl.Series]:
    """The first pair of each distinct case, and the case of each pair."""
    table = pl.DataFrame({str(at): column for at, column in enumerate([among, *columns])})
    first = pl.when(among).then(pl.col("index").min().over(table.columns))
    firsts = table.with_row_index().select(first).to_series()
    return firsts.drop_nulls().unique().sort().to_list(), firsts.rank("dense") - 1


def where_number(
    numbers: pl.Series, among: pl.Series | None, test: Callable[[int], object]
) -> pl.Series:
    """Run `test` once for each distinct number."""
    candidates = numbers if among is None else numbers.filter(among)
    passed = [at for at in candidates.drop_nulls().unique().to_list() if test(at)]
    found = numbers.is_in(pl.Series(passed, dtype=numbers.dtype).implode()).fill_null(False)
    return found if among is None else found & among
