"""One batched encode, then a NumPy search: encode_and_search.py LOG MODEL THRESHOLD"""

import json
import sys
from collections import defaultdict

import numpy as np
import polars as pl
from sentence_transformers import SentenceTransformer

path, model, threshold = sys.argv[1:]
log = pl.read_parquet(path).sort("timestamp", "request_id")
texts = [
    "\n".join(message["content"] for message in json.loads(body)["messages"])
    for body in log["request_body"]
]
vectors = SentenceTransformer(model).encode(texts, normalize_embeddings=True)
entries = defaultdict(lambda: np.empty_like(vectors))
sizes = defaultdict(int)
hits = []
for name, vector in zip(log["model"], vectors, strict=True):
    nearest = (entries[name][: sizes[name]] @ vector).max(initial=-1)
    hits.append(bool(nearest >= float(threshold)))
    if not hits[-1]:
        entries[name][sizes[name]] = vector
        sizes[name] += 1
print(json.dumps(hits))
