"""Evict from LiteLLM's qdrant-semantic cache. A server's key is read from $QDRANT_API_KEY."""

import os
from contextlib import closing

from eviction_list import evict, litellm_entry, parser_for, rows_to_evict
from qdrant_client import QdrantClient


def points_of(client, collection):
    offset = None
    while True:
        points, offset = client.scroll(
            collection, limit=500, offset=offset, with_payload=["response"]
        )
        yield from points
        if offset is None:
            return


def main():
    parser = parser_for(__doc__)
    parser.add_argument("--collection", required=True, help="LiteLLM's qdrant_collection_name")
    place = parser.add_mutually_exclusive_group(required=True)
    place.add_argument("--url", help="of the server")
    place.add_argument("--path", help="the folder of a client in local mode")
    options = parser.parse_args()
    rows = rows_to_evict(options.entries)
    by_entry = {row["entry"]: row for row in rows}

    api_key = os.environ.get("QDRANT_API_KEY")
    with closing(QdrantClient(url=options.url, path=options.path, api_key=api_key)) as client:
        # Many points share a litellm_cache_key, so only the response's id tells them apart.
        found = {}
        for point in points_of(client, options.collection):
            response_id, _ = litellm_entry(point.payload.get("response"))
            if response_id in by_entry:
                found[point.id] = by_entry[response_id]
        evict(rows, found, lambda ids: client.delete(options.collection, ids), options.delete)


if __name__ == "__main__":
    main()
