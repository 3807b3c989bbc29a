"""An exact search, request by request: faiss_search.py LOG

It searches for one request in twenty, and prints the seconds that the others would add.
"""

import sys
import time

import faiss
import polars as pl

EVERY = 20

log = pl.read_parquet(sys.argv[1], columns=["cache_hit", "vector"])
vectors = log["vector"].list.to_array(len(log["vector"][0])).to_numpy()
index = faiss.IndexFlatIP(vectors.shape[1])
searching = 0.0
for at, hit in enumerate(log["cache_hit"]):
    if at % EVERY == 0:
        start = time.perf_counter()
        index.search(vectors[at : at + 1], 1)
        searching += time.perf_counter() - start
    if not hit:
        index.add(vectors[at : at + 1])
print(searching * (EVERY - 1))
