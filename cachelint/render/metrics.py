"""Prometheus's text format, and the gauges that every command writes in it."""

import re
import time
from collections.abc import Iterable

from cachelint.errors import NoEvidenceError
from cachelint.log.coverage import Coverage
from cachelint.log.source import NoHits
from cachelint.render.view import Metric


def as_prometheus(metrics: Iterable[Metric]) -> str:
    from prometheus_client import CollectorRegistry, Gauge, generate_latest  # Slow to import.

    registry = CollectorRegistry()
    gauges: dict[str, Gauge] = {}
    for name, help, value, labels in metrics:
        if value is None:
            continue
        if name not in gauges:
            gauges[name] = Gauge(f"cachelint_{name}", help, _label_names(labels), registry=registry)
        values = [each or "" for each in labels.values()]
        (gauges[name].labels(*values) if values else gauges[name]).set(value)
    return generate_latest(registry).decode()


def run_metrics(command: str, coverage: Coverage | None, checked_hits: int) -> list[Metric]:
    values = [
        ("last_run_timestamp_seconds", "When these figures were made.", round(time.time())),
        ("checked_hits", "Hits behind these figures: 0 in a quiet window.", checked_hits),
    ]
    if coverage:
        values += [
            ("window_requests", "Requests in the window.", coverage.requests),
            ("window_hits", "Cache hits in the window.", coverage.hits),
            ("unreadable_rows", "Rows that could not be read.", coverage.unreadable.rows),
            ("unread_files", "Files that could not be read.", len(coverage.left_out.files)),
        ]
    return [Metric(name, help, value, {"command": command}) for name, help, value in values]


def quiet_metrics(command: str, error: NoEvidenceError) -> list[Metric]:
    return run_metrics(command, error.coverage if isinstance(error, NoHits) else None, 0)


def _label_names(columns: Iterable[str]) -> list[str]:
    """A column can have any name, and a label cannot."""
    names: list[str] = []
    for column in columns:
        name = re.sub(r"[^A-Za-z0-9]+", "_", column).strip("_")
        while name in names or not name[:1].isalpha():
            name = f"by_{name}"
        names.append(name)
    return names
