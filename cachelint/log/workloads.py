"""The apps in a log, under names that their owners know and that hold no prompt text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from cachelint.request.canonical import Request
from cachelint.templates.parts import Extraction, Role

_TELLING_FIELDS = ("content_class", "tenant", "role")
_NEARLY_ALL = 0.9
_LONGEST_LABEL = 24


@dataclass(frozen=True)
class Workload:
    id: str
    model: str
    """The one that it mostly calls."""
    name: str
    requests: int
    roles: Mapping[str, Role]

    def is_called(self, name: str) -> bool:
        return name in (self.id, self.name, f"{self.model}/{self.id}")


def list_workloads(
    rows: pl.DataFrame,
    requests: Sequence[Request],
    extractions: Sequence[Extraction],
    given_names: Mapping[str, str],
) -> list[Workload]:
    """The largest first. `rows` has the column `workload`."""
    rows = rows.drop_nulls("workload")
    labels = _own_labels(rows)
    groups = rows.group_by("workload").agg(
        pl.col("model").fill_null("(none)").mode().min(), pl.col("request").last(), pl.len()
    )
    workloads = []
    for workload, model, at, size in groups.sort(
        "len", "workload", descending=[True, False]
    ).rows():
        label = labels.get(workload, "")
        words = ["" if model in label else label, _kind(requests[at], extractions[at]), workload]
        own_name = "-".join(word for word in words if word and word not in model)
        name = given_names.get(workload, f"{model}/{own_name}")
        workloads.append(Workload(workload, model, name, size, extractions[at].roles))
    return workloads


def _own_labels(rows: pl.DataFrame) -> dict[str, str]:
    """A logged value that goes with one workload and with no other, such as its API key's name."""
    labels: dict[str, str] = {}
    for field in reversed(_TELLING_FIELDS):
        counts = rows.group_by("workload", field).len()
        size = pl.col("len")
        own = counts.filter(
            size >= _NEARLY_ALL * size.sum().over("workload"),
            size >= _NEARLY_ALL * size.sum().over(field),
            pl.col(field).str.len_chars() <= _LONGEST_LABEL,
            ~pl.col(field).str.contains("/"),
        )
        labels |= dict(own.select("workload", field).iter_rows())
    return labels


def _kind(request: Request, parts: Extraction) -> str:
    if parts.documents:
        return "rag"
    if "tools" in request.settings:
        return "agent"
    if parts.has_json:
        return "json"
    return "template" if parts.has_scaffold else "text"
