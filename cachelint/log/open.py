"""From what a user names to a source."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import timedelta
from os import PathLike

from cachelint.common.durations import parse_duration
from cachelint.errors import InputError
from cachelint.log.databases.names import is_postgres, sqlite_path
from cachelint.log.files.source import FileSource
from cachelint.log.schema.fields import DEFAULT_TABLE
from cachelint.log.source import LogSource, Selection
from cachelint.log.window import DEFAULT_LOOKBACK, Window

_CLICKHOUSE_SCHEMES = ("clickhouse://", "http://", "https://", "chdb://")
_STORE_SCHEMES = ("s3://", "s3a://", "gs://", "gcs://", "az://", "abfs://", "abfss://", "file://")


def open_log(
    *sources: str | PathLike[str],
    table: str | None = None,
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
    """Open files, folders and globs, or one database. The arguments are the CLI's flags."""
    names = list(map(str, sources))
    _check_sources(names)
    first, mapping = names[0], mapping or {}
    is_server = is_postgres(first) or _is_clickhouse(first)
    window = Window.parse(since, until, lookback, timedelta(hours=24) if is_server else None)
    selection = Selection(
        window, tuple(models), tuple(scope), tuple(shared), tuple(tenants), tuple(users)
    )
    time_limit = parse_duration("--timeout", timeout) if timeout else None
    source: LogSource
    if _is_clickhouse(first):
        from cachelint.log.clickhouse.source import ClickHouseSource  # Slow to import.

        source = ClickHouseSource(
            first, table or DEFAULT_TABLE, mapping, selection, gateway, ca_cert, time_limit
        )
    elif _is_database(first):
        from cachelint.log.databases.source import DatabaseSource  # Slow to import.

        source = DatabaseSource(first, table, mapping, selection, gateway, ca_cert, time_limit)
    else:
        source = FileSource(names, mapping, selection, gateway)
    if not is_server and "timestamp" in source.columns:
        window = Window.parse(since, until, lookback, log_end=source.time_range()[1])
        source.selection = replace(selection, window=window)
    return source


def _check_sources(names: Sequence[str]) -> None:
    if not names:
        raise InputError("No log was named. Give a Parquet, JSON or CSV log, or a database.")
    for name in names:
        if _is_database(name):
            if len(names) > 1:
                raise InputError("A database must be the only source. Run once for each.")
        elif "://" in name and not name.startswith(_STORE_SCHEMES):
            raise InputError(
                f"{name.partition('://')[0]}:// is not supported. "
                f"A ClickHouse URL starts with one of {', '.join(_CLICKHOUSE_SCHEMES)}, another "
                "database's with postgresql:// or sqlite://, "
                "and an object store's with s3://, gs:// or az://."
            )


def _is_clickhouse(name: str) -> bool:
    return name.lower().startswith(_CLICKHOUSE_SCHEMES)


def _is_database(name: str) -> bool:
    return _is_clickhouse(name) or is_postgres(name) or sqlite_path(name) is not None
