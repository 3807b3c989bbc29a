"""A log in memory: one narrow typed frame, and each distinct request and answer once."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

import polars as pl

from cachelint.log.source import Coverage
from cachelint.log.workloads import Workload, list_workloads
from cachelint.request.canonical import Answer, Request
from cachelint.templates.corrections import Corrections
from cachelint.templates.learning import learn_templates
from cachelint.templates.parts import Extraction
from cachelint.templates.templates import Templates


@dataclass
class Traffic:
    rows: pl.DataFrame
    """In time order, numbered by `row`. It has every field but the bodies, and:

    - `selected`: false for a miss that is here only as a possible origin.
    - `request`, `answer_number`: places in `requests` and `answers`; null where nothing was logged.
    - `request_key`, `answer`, `identity`: hashes of request, answer, and request with scope.
    - `text_digest`: a hash of the request's text, which labels files store.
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
    corrections: Corrections = field(default_factory=Corrections)

    @cached_property
    def templates(self) -> Templates:
        return self.templates_of(self.requests)

    def templates_of(self, requests: Iterable[Request]) -> Templates:
        """Learned from some of the requests, and then corrected as the user says."""
        return self.corrections.applied(learn_templates(requests), self.requests)

    def slot_values(self, *requests: int) -> list[str]:
        """What to mask, beside personal data that has a form."""
        return [value for at in requests for value in self.extractions[at].slot_values]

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
    def workload_list(self) -> list[Workload]:
        rows = self.rows.with_columns(self.workloads)
        return list_workloads(rows, self.requests, self.extractions, self.corrections.names)

    @cached_property
    def workload_names(self) -> dict[str, str]:
        return {each.id: each.name for each in self.workload_list}
