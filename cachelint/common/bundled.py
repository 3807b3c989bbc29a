"""The SQL and the sample: inside the package in a wheel, beside it in a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
_ROOT = _PACKAGE if (_PACKAGE / "queries").is_dir() else _PACKAGE.parent

QUERIES = _ROOT / "queries"
SAMPLE = "@sample"
"""Stands for the sample log as a source, and for its labels after --labels."""
SAMPLE_LOG = _ROOT / "sample_data" / "incident.parquet"
SAMPLE_LABELS = _ROOT / "sample_data" / "incident.labels.parquet"
