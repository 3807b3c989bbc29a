"""The least that an audit must do: parse every body, and keep its texts. parse_bodies.py LOG"""

import sys

import orjson
import polars as pl

texts: set[str] = set()
log = pl.scan_parquet(sys.argv[1]).select("request_body", "response_body")
for batch in log.collect_batches(chunk_size=5_000):
    for request, response in batch.iter_rows():
        texts.update(message["content"] for message in orjson.loads(request)["messages"])
        texts.add(orjson.loads(response)["choices"][0]["message"]["content"])
print(len(texts))
