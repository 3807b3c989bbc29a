"""Vectors and scores on disk, under hashes of the model and the text. It holds no text."""

import os
import sqlite3
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from platformdirs import user_cache_path
from xxhash import xxh3_128_digest

DEFAULT_MAX_BYTES = 2_000_000_000
_KEYS_PER_QUERY = 10_000
_SCHEMA = """
PRAGMA auto_vacuum = FULL;
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS results (key BLOB PRIMARY KEY, written INTEGER, value BLOB);
CREATE INDEX IF NOT EXISTS by_age ON results (written);
"""


def store_path() -> Path:
    folder = os.environ.get("CACHELINT_CACHE_DIR") or user_cache_path("cachelint")
    return Path(folder) / "results.sqlite"


def store_files() -> list[Path]:
    """With SQLite's journal, which a killed run leaves behind."""
    names = (f"{store_path()}{suffix}" for suffix in ("", "-wal", "-shm"))
    return list(filter(Path.exists, map(Path, names)))


def store_key(revision: str, content: bytes) -> bytes:
    return xxh3_128_digest(revision.encode() + b"\0" + content)


class Store:
    """Only ever saves time: if the disk fails it, the run goes on without it."""

    def __init__(self, path: Path | None, max_bytes: int = DEFAULT_MAX_BYTES) -> None:
        self.failure: str | None = None
        self._max_bytes = max_bytes
        self._path = path
        self._database: sqlite3.Connection | None = None

    def get(self, keys: Iterable[bytes]) -> dict[bytes, bytes]:
        wanted = list(keys)
        found: dict[bytes, bytes] = {}
        with self._surviving():
            database = self._open()
            for start in range(0, len(wanted) if database else 0, _KEYS_PER_QUERY):
                chunk = wanted[start : start + _KEYS_PER_QUERY]
                marks = ",".join("?" * len(chunk))
                assert database
                found.update(
                    database.execute(
                        f"SELECT key, value FROM results WHERE key IN ({marks})", chunk
                    )
                )
        return found

    def put(self, values: Mapping[bytes, bytes]) -> None:
        with self._surviving():
            if database := self._open():
                now = int(time.time())
                with database:
                    rows = ((key, now, value) for key, value in values.items())
                    database.executemany("INSERT OR REPLACE INTO results VALUES (?, ?, ?)", rows)
                    self._drop_oldest(database)

    def _drop_oldest(self, database: sqlite3.Connection) -> None:
        (size,) = database.execute(
            "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
        ).fetchone()
        if size > self._max_bytes:
            database.execute(
                "DELETE FROM results WHERE rowid IN (SELECT rowid FROM results ORDER BY written "
                "LIMIT (SELECT CAST(count(*) * ? AS INTEGER) + 1 FROM results))",
                [1 - 0.8 * self._max_bytes / size],
            )

    def _open(self) -> sqlite3.Connection | None:
        if self._database is None and self._path:
            self._path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            # Text can be partly recovered from a vector.
            self._path.touch(mode=0o600)
            self._database = sqlite3.connect(self._path, timeout=60)
            self._database.executescript(_SCHEMA)
        return self._database

    @contextmanager
    def _surviving(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error) as error:
            self.failure = f"Vectors were not kept in {self._path}: {error}."
            self._path = self._database = None
