"""Where the Python API has the judge's settings."""

from cachelint.judge.settings import AuditSettings

__all__ = ["AuditSettings"]
