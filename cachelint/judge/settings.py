"""What an audit is told beside the log."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path

import polars as pl

from cachelint.errors import InputError
from cachelint.log.files.tables import read_table
from cachelint.pipeline.policy import DEFAULT_EMBEDDER

STRICT_CLASSES = ("medical", "legal", "financial")
_TIME_HEADERS = ("time", "timestamp", "changed_at", "erased_at", "updated_at", "deleted_at")


@dataclass(frozen=True)
class AuditSettings:
    labels: Path | None = None
    changes: Path | None = None
    erasures: Path | None = None
    max_age: Mapping[str, timedelta] = field(default_factory=dict)
    """By content class, with `default` for the rest."""
    strict: tuple[str, ...] = ()
    """Models, workloads and content classes where every word counts, beside `STRICT_CLASSES`."""
    lookup_cost: float = 0.00001
    """What one cache lookup costs, in dollars."""
    embedder: str | None = DEFAULT_EMBEDDER
    """The one that the cache used, if it is a local model. Only its tokenizer is read."""
    use_model: bool = True
    max_model_pairs: int = 10_000
    judge_url: str = ""
    judge_model: str = ""
    max_judge_calls: int = 300
    parts: Mapping[str, str] = field(default_factory=dict)
    """The role of a template's gap, under `WORKLOAD:GAP`. It overrules the learned one."""
    workload_names: Mapping[str, str] = field(default_factory=dict)


def read_events(path: Path, *subjects: str) -> pl.DataFrame:
    """A file of things that happened to a source, user or conversation, each with its `time`."""
    kinds = dict.fromkeys(subjects, "text") | dict.fromkeys(_TIME_HEADERS, "time")
    events = read_table(path, kinds, subjects, _TIME_HEADERS)  # type: ignore[arg-type]
    named = [name for name in subjects if name in events.columns]
    events = events.select(
        *named, time=next(name for name in _TIME_HEADERS if name in events.columns)
    )
    if events.select(
        (pl.col("time").is_null() | pl.all_horizontal(pl.col(named).is_null())).any()
    ).item():
        raise InputError(
            f"{path} has a row with no time or no {' or '.join(subjects)}. Fill it in."
        )
    return events
