"""The options that name a log and the part of it to read."""

import shlex
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cachelint.cli.config import DEFAULT_FILES, load_config
from cachelint.cli.options import changed_flags, option, pairs, without_password

if TYPE_CHECKING:
    from cachelint.log.source import LogSource

SplitOption = Annotated[
    str | None, option("--split-at", "Show before and after this time, such as 14:00.", "WHEN")
]


@dataclass
class LogOptions:
    source: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="SOURCE...",
            help="Log files, folders or globs, a database's URL or file, - or @sample.",
            show_default=False,
        ),
    ] = None
    table: Annotated[
        str | None,
        option("--table", "The table, where it is not request_logs or found by name.", "NAME"),
    ] = None
    since: Annotated[
        str | None,
        option("--since", "Start: 24h, 14:23 or a date. Servers: 24h; files: all.", "WHEN"),
    ] = None
    until: Annotated[str | None, option("--until", "End, not included.", "WHEN")] = None
    lookback: Annotated[
        str, option("--lookback", "How far before the start to look for origins.", "SPAN")
    ] = "7d"
    model: Annotated[
        list[str] | None, option("--model", "Only this model. Repeatable.", "NAME")
    ] = None
    tenant: Annotated[
        list[str] | None, option("--tenant", "Only this tenant's requests. Repeatable.", "NAME")
    ] = None
    user: Annotated[
        list[str] | None, option("--user", "Only this user's requests. Repeatable.", "NAME")
    ] = None
    map: Annotated[
        list[str] | None, option("--map", "Read a field from this column or path.", "FIELD=COLUMN")
    ] = None
    gateway: Annotated[
        str | None, option("--gateway", "Whose log this is. Default: told by its columns.", "NAME")
    ] = None
    ca_cert: Annotated[
        Path | None, option("--ca-cert", "The authority behind the server's certificate.", "FILE")
    ] = None
    timeout: Annotated[
        str | None, option("--timeout", "Stop a query that takes longer, such as 60s.", "SPAN")
    ] = None
    scope: Annotated[
        list[str] | None, option("--scope", "One more column that answers may not cross.", "COLUMN")
    ] = None
    shared: Annotated[
        list[str] | None,
        option("--shared", "A scope that answers may cross, such as tenant.", "FIELD"),
    ] = None
    config: Annotated[
        Path | None,
        option("--config", "Default: cachelint.toml.", "FILE", callback=load_config, is_eager=True),
    ] = None

    def open(self) -> "LogSource":
        from cachelint.log.open import open_log
        from cachelint.render.progress import show_progress

        source = open_log(
            *self.source or (),
            table=self.table,
            since=self.since,
            until=self.until,
            lookback=self.lookback,
            models=self.model or (),
            mapping=pairs("--map", self.map),
            scope=self.scope or (),
            shared=self.shared or (),
            gateway=self.gateway,
            ca_cert=self.ca_cert,
            tenants=self.tenant or (),
            users=self.user or (),
            timeout=self.timeout,
        )
        source.progress = show_progress
        return source

    def command_line(self, command: str, *arguments: str) -> str:
        """How to run `command` on the same rows. A password in the URL is left out."""
        sources = map(without_password, self.source or ())
        is_found = self.config and str(self.config) in DEFAULT_FILES
        flags = changed_flags(replace(self, config=None) if is_found else self)
        return shlex.join(["cachelint", command, *sources, *arguments, *flags])
