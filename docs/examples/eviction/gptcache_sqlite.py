"""Evict from GPTCache with SQLite and FAISS. Stop the application first: it rewrites the index."""

from pathlib import Path

import faiss
from eviction_list import evict, parser_for, rows_to_evict
from gptcache.manager import CacheBase, VectorBase


def main():
    parser = parser_for(__doc__)
    parser.add_argument("--database", required=True, type=Path, help="its SQLite file")
    parser.add_argument("--index", required=True, type=Path, help="its FAISS file")
    options = parser.parse_args()
    for path in (options.database, options.index):
        if not path.is_file():  # GPTCache would make an empty one.
            parser.error(f"there is no file {path}")
    rows = rows_to_evict(options.entries)

    answers = CacheBase("sqlite", sql_url=f"sqlite:///{options.database}")
    dimension = faiss.read_index(str(options.index)).d
    vectors = VectorBase("faiss", dimension=dimension, index_path=str(options.index))
    live = {str(each) for each in answers.get_ids(deleted=False)}
    found = {int(row["cache_key"]): row for row in rows if row["cache_key"] in live}

    def delete(ids):
        # As GPTCache evicts: it marks the rows, and clears them away later.
        answers.mark_deleted(ids)
        # A vector that stayed would be the nearest, and hide the entries around it.
        vectors.delete(ids)
        vectors.flush()

    evict(rows, found, delete, options.delete)


if __name__ == "__main__":
    main()
