"""From what a user names to a source."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import timedelta
from os import PathLike

from cachelint.common.durations import parse_duration
from cachelint.errors import InputError
from cachelint.log.files.source import FileSource
from cachelint.log.source import LogSource, Selection
from cachelint.log.window import DEFAULT_LOOKBACK, Window

_CLICKHOUSE_SCHEMES = ("clickhouse://", "http://", "https://", "chdb://")
_STORE_SCHEMES = ("s3://", "s3a://", "gs://", "gcs://", "az://", "abfs://", "abfss://", "file://")


def open_log(
    *sources: str | PathLike[str],
    table: str = "request_logs",
    since: str | None = None,
    until: str | None = None,
    lookback: str = DEFAULT_LOOKBACK,
    models: Sequence[str] = (),
    mapping: Mapping[str, str] | None = None,
    scope: Sequence[str] = (),
    shared: Sequence[str] = (),
    gateway: str | None = None,
    ca_cert: str | PathLike[str] | None = None,
    tenants: Sequence[str] = (),
    users: Sequence[str] = (),
    timeout: str | None = None,
) -> LogSource:
    """Open files, folders and globs, or one ClickHouse URL. The arguments are the CLI's flags."""
    names = list(map(str, sources))
    urls = [name for name in names if "://" in name and not name.startswith(_STORE_SCHEMES)]
    if not names:
        raise InputError("No log was named. Give a Parquet, JSON or CSV log, or a ClickHouse URL.")
    if urls and len(names) > 1:
        raise InputError("A ClickHouse URL must be the only source. Run once for each.")
    if urls and not urls[0].lower().startswith(_CLICKHOUSE_SCHEMES):
        raise InputError(
            f"{urls[0].partition('://')[0]}:// is not supported. "
            f"A ClickHouse URL starts with one of {', '.join(_CLICKHOUSE_SCHEMES)}, "
            "and an object store's with s3://, gs:// or az://."
        )
    window = Window.parse(since, until, lookback, timedelta(hours=24) if urls else None)
    selection = Selection(
        window, tuple(models), tuple(scope), tuple(shared), tuple(tenants), tuple(users)
    )
    time_limit = parse_duration("--timeout", timeout) if timeout else None
    if urls:
        from cachelint.log.clickhouse.source import ClickHouseSource  # Slow to import.

        return ClickHouseSource(
            urls[0], table, mapping or {}, selection, gateway, ca_cert, time_limit
        )
    source = FileSource(names, mapping or {}, selection, gateway)
    if "timestamp" in source.columns:
        window = Window.parse(since, until, lookback, log_end=source.time_range()[1])
        source.selection = replace(selection, window=window)
    return source
