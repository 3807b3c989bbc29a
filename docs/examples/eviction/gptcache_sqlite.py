"""Evict from GPTCache with SQLite and FAISS. Stop the application first: it rewrites the index."""

import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import faiss
from eviction_list import evict, parser_for, rows_to_evict
from gptcache.manager import CacheBase, VectorBase


def still_stored(database, rows):
    """SQLite gives a deleted question's id to a later one, which must be spared."""
    query = "SELECT create_on FROM gptcache_question WHERE id = ? AND deleted = 0"
    with closing(sqlite3.connect(database)) as connection:
        for row in rows:
            for (created,) in connection.execute(query, [row["cache_key"]]):
                # Its times have no zone, and cachelint has read them as UTC.
                stored_at = datetime.fromisoformat(created).replace(tzinfo=UTC)
                if stored_at <= datetime.fromisoformat(row["last_seen"]):
                    yield int(row["cache_key"]), row


def delete(database, index, ids):
    # As GPTCache evicts: it marks the rows, and clears them away later.
    CacheBase("sqlite", sql_url=f"sqlite:///{database}").mark_deleted(ids)
    # A vector that stayed would be the nearest, and hide the entries around it.
    vectors = VectorBase("faiss", dimension=faiss.read_index(str(index)).d, index_path=str(index))
    vectors.delete(ids)
    vectors.flush()


def main():
    parser = parser_for(__doc__)
    parser.add_argument("--database", required=True, type=Path, help="its SQLite file")
    parser.add_argument("--index", required=True, type=Path, help="its FAISS file")
    options = parser.parse_args()
    for path in (options.database, options.index):
        if not path.is_file():  # An empty one would be made.
            parser.error(f"there is no file {path}")
    rows = rows_to_evict(options.entries)
    found = dict(still_stored(options.database, rows))
    evict(rows, found, lambda ids: delete(options.database, options.index, ids), options.delete)


if __name__ == "__main__":
    main()
