"""What a server says about a table."""

import re
from collections.abc import Mapping

from cachelint.log.clickhouse.server import Server
from cachelint.log.clickhouse.sql import ServerTable

_ENGINE = (
    "SELECT any(engine_full) AS name_and_arguments FROM system.tables "
    "WHERE database = {d:String} AND name = {t:String}"
)


def describe(server: Server, table: str) -> ServerTable:
    database, _, name = table.partition(".") if "." in table else ("", "", table)
    database = database or server.rows("SELECT currentDatabase() AS name", {})[0]["name"]
    names = {"d": database, "t": name}
    columns = server.rows("DESCRIBE TABLE {d:Identifier}.{t:Identifier}", names)
    engine = _engine(server, names)
    if local := re.match(r"Distributed\([^,]+, '(.*?)', '(.*?)'", engine):
        engine = _engine(server, {"d": local[1] or database, "t": local[2]})
    return ServerTable(
        database,
        name,
        types={column["name"]: column["type"] for column in columns},
        final="Replacing" in engine.partition("(")[0],
        is_distributed=local is not None,
        expressions={column["name"]: column["default_expression"] for column in columns},
    )


def _engine(server: Server, names: Mapping[str, str]) -> str:
    return str(server.rows(_ENGINE, names)[0]["name_and_arguments"])
