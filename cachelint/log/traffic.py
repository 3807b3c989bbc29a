"""A log in memory: one narrow typed frame, and each distinct request and answer once."""

from dataclasses import dataclass
from functools import cached_property

import polars as pl

from cachelint.log.source import Coverage
from cachelint.request.canonical import Answer, Request
from cachelint.templates.learning import learn_templates
from cachelint.templates.templates import Extraction, Templates


@dataclass
class Traffic:
    rows: pl.DataFrame
    """In time order, numbered by `row`. It has every field but the bodies, and:

    - `selected`: false for a miss that is here only as a possible origin.
    - `request`, `reply`: places in `requests` and `answers`; null where nothing was logged.
    - `request_key`, `answer`, `identity`: hashes of request, answer, and request with scope.
    - `partial`: the logger cut some of the request.
    - the columns of `link_origins`.
    """
    requests: list[Request]
    answers: list[Answer]
    logged: frozenset[str]
    """The fields that hold a value anywhere."""
    scope: dict[str, str]
    """What an answer may not cross: each name, and its column in `rows`."""
    coverage: Coverage
    is_sample: bool = False
    """It has only some of the hits, and only the misses that are their origins."""

    @cached_property
    def templates(self) -> Templates:
        return learn_templates(self.requests)

    @cached_property
    def extractions(self) -> list[Extraction]:
        return list(map(self.templates.extract, self.requests))

    def extractions_by(self, templates: Templates | None) -> list[Extraction]:
        """By a saved policy's templates, if it has any."""
        return list(map(templates.extract, self.requests)) if templates else self.extractions

    @cached_property
    def workloads(self) -> pl.Series:
        """The workload of each row."""
        names = pl.Series("workload", [each.workload for each in self.extractions], pl.String)
        return names.gather(self.rows["request"])

    @cached_property
    def workload_names(self) -> dict[str, str]:
        """A workload as people can place it: its id after the model that it mostly calls."""
        models = pl.DataFrame([self.workloads, self.rows["model"].fill_null("(none)")]).drop_nulls()
        commonest = models.group_by("workload").agg(pl.col("model").mode().min())
        return {workload: f"{model}/{workload}" for workload, model in commonest.iter_rows()}
