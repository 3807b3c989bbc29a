"""A log through GPTCache, request by request: gptcache_replay.py LOG MODEL COSINE CAPACITY"""

import json
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import polars as pl
from gptcache import Cache, Config
from gptcache.adapter.adapter import adapt
from gptcache.manager import CacheBase, VectorBase, get_data_manager
from gptcache.similarity_evaluation.distance import SearchDistanceEvaluation


def hits_of(
    bodies: Sequence[dict[str, Any]],
    embed: Callable[[str], Any],
    threshold: float,
    capacity: int,
    folder: Path,
) -> list[bool]:
    """`threshold` is in GPTCache's own unit."""
    stores = (
        CacheBase("sqlite", sql_url=f"sqlite:///{folder}/answers.db"),
        VectorBase("faiss", dimension=len(embed("")), index_path=f"{folder}/vectors.index"),
    )
    cache = Cache()
    cache.init(
        embedding_func=lambda text, **_: embed(text),
        data_manager=get_data_manager(*stores, max_size=capacity),
        similarity_evaluation=SearchDistanceEvaluation(),
        config=Config(similarity_threshold=threshold, enable_token_counter=False),
    )

    def store(fresh: str, save: Callable[[str], None], *_: Any, **__: Any) -> str:
        save("An answer")
        return fresh

    return [
        adapt(
            lambda **_: "miss", lambda _: "hit", store, messages=body["messages"], cache_obj=cache
        )
        == "hit"
        for body in bodies
    ]


if __name__ == "__main__":
    from sentence_transformers import SentenceTransformer

    log, model, cosine, capacity = sys.argv[1:]
    requests = pl.read_parquet(log).sort("timestamp", "request_id")["request_body"]
    hits = hits_of(
        list(map(json.loads, requests)),
        SentenceTransformer(model).encode,
        (float(cosine) + 1) / 2,
        int(capacity),
        Path(tempfile.mkdtemp()),
    )
    print(json.dumps(hits))
