"""Which sources are databases. Telling needs no driver, so other sources never load one."""

from pathlib import Path

from cachelint.log.files.formats import SQLITE_START

POSTGRES_SCHEMES = ("postgresql://", "postgres://")
SQLITE_SCHEME = "sqlite://"


def is_postgres(name: str) -> bool:
    return name.lower().startswith(POSTGRES_SCHEMES)


def sqlite_path(name: str) -> Path | None:
    """Of a `sqlite:///` URL, or of a file that is an SQLite database, whatever it is called."""
    if name.lower().startswith(SQLITE_SCHEME):
        return Path(name[len(SQLITE_SCHEME) :].removeprefix("/")).expanduser()
    try:
        path = Path(name).expanduser()
        if not path.is_file():  # To look into a pipe would use up its start.
            return None
        with path.open("rb") as file:
            return path if file.read(len(SQLITE_START)) == SQLITE_START else None
    except (OSError, RuntimeError):  # The reader of files says what is wrong with it.
        return None
