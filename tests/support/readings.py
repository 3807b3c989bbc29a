"""Have triage read a small log as it would a large one."""

from cachelint.log.clickhouse.source import ClickHouseSource
from cachelint.log.keys import linking
from cachelint.log.source import LogSource
from cachelint.triage import reading

READINGS = ("parsed", "hashed", "drawn")


def read_by(monkeypatch, way, hits=None):
    """Without `hits`, a draw is large enough to hold them all."""
    if way != "parsed":
        monkeypatch.setattr(reading, "MAX_PARSED_ROWS", 0)
    if way == "drawn":
        monkeypatch.setattr(LogSource, "max_keyed_rows", 0)
        monkeypatch.setattr(ClickHouseSource, "max_keyed_rows", 0)
    if hits:
        monkeypatch.setattr(linking, "MAX_DRAWN_HITS", hits)
