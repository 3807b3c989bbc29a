"""Evict from LiteLLM's redis or redis-semantic cache, at the address in $REDIS_URL."""

import os
from datetime import datetime

import redis
from eviction_list import evict, litellm_entry, parser_for, rows_to_evict


def in_exact_cache(client, rows):
    """By its key, unless a newer answer has been stored under that key since the last hit."""
    for row in rows:
        if row["cache_key"]:
            response_id, stored_at = litellm_entry(client.get(row["cache_key"]))
            last_hit = row["last_seen"] and datetime.fromisoformat(row["last_seen"]).timestamp()
            if response_id == row["entry"] or (stored_at and last_hit and stored_at <= last_hit):
                yield row["cache_key"], row


def by_response_id(rows, keys, read):
    by_entry = {row["entry"]: row for row in rows}
    for key in keys:
        response_id, _ = litellm_entry(read(key))
        if response_id in by_entry:
            yield key, by_entry[response_id]


def main():
    parser = parser_for(__doc__)
    parser.add_argument("--index", default="litellm_semantic_cache_index")
    options = parser.parse_args()
    if "REDIS_URL" not in os.environ:
        parser.error("set REDIS_URL, as redis://:password@host:6379")
    client = redis.from_url(
        os.environ["REDIS_URL"], decode_responses=True, encoding_errors="replace"
    )
    rows = rows_to_evict(options.entries)

    found = dict(in_exact_cache(client, rows))
    if keyless := [row for row in rows if not row["cache_key"]]:
        found.update(
            by_response_id(keyless, client.scan_iter(count=1000, _type="string"), client.get)
        )
    # In the semantic cache many entries share a cache_key, so only the id tells them apart.
    hashes = client.scan_iter(f"{options.index}*", count=1000, _type="hash")
    found.update(by_response_id(rows, hashes, lambda key: client.hget(key, "response")))
    evict(rows, found, lambda keys: client.delete(*keys), options.delete)


if __name__ == "__main__":
    main()
