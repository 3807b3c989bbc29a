"""Many pairs are the same case again. Python looks at each distinct case once."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

import polars as pl

from cachelint.text.matching import matches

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
    passed = [at for at in _distinct(numbers, among).to_list() if test(at)]
    return _where_in(numbers, among, pl.Series(passed, dtype=numbers.dtype))


def where_text(
    numbers: pl.Series, among: pl.Series | None, text_of: Callable[[int], str], pattern: str
) -> pl.Series:
    """Search the text of each distinct number once."""
    distinct = _distinct(numbers, among)
    passed = distinct.filter(matches(map(text_of, distinct.to_list()), pattern))
    return _where_in(numbers, among, passed)


def _distinct(numbers: pl.Series, among: pl.Series | None) -> pl.Series:
    """In order, which is how their objects lie in memory."""
    return (numbers if among is None else numbers.filter(among)).drop_nulls().unique().sort()


def _where_in(numbers: pl.Series, among: pl.Series | None, passed: pl.Series) -> pl.Series:
    found = numbers.is_in(passed.implode()).fill_null(False)
    return found if among is None else found & among
