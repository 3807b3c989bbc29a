"""Embed each request's last message once: embed_questions.py LOG MODEL"""

import json
import sys

import polars as pl
from sentence_transformers import SentenceTransformer

path, model = sys.argv[1:]
bodies = pl.read_parquet(path)["request_body"]
SentenceTransformer(model).encode([json.loads(body)["messages"][-1]["content"] for body in bodies])
