"""Write a large synthetic log: python benchmarks/generate_log.py ROWS FILE.parquet"""

import random
import sys
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

import orjson
import polars as pl
import pyarrow.parquet as pq

MODELS = 12
ROWS_PER_GROUP = 20_000
START = datetime(2026, 5, 12, tzinfo=UTC)


def generate(rows: int, seed: int = 0) -> Iterator[dict[str, object]]:
    """About 2.4 KB of bodies a row; 40% hits, of which half repeat their origin's request."""
    rng = random.Random(seed)
    words = ["".join(rng.choices("etaoinshrdlucmfwyp", k=rng.randint(2, 9))) for _ in range(20_000)]

    def prose(length: int) -> str:
        return " ".join(rng.choices(words, k=length))

    system_prompts = [prose(190) for _ in range(MODELS)]
    entries: list[list[tuple[str, str]]] = [[] for _ in range(MODELS)]
    for row in range(rows):
        model = rng.randrange(MODELS)
        hit = bool(entries[model]) and rng.random() < 0.4
        messages = [
            {"role": "system", "content": system_prompts[model]},
            {"role": "user", "content": prose(rng.randint(10, 110))},
        ]
        request = orjson.dumps({"model": f"model-{model}", "messages": messages}).decode()
        if hit:
            stored_request, response = rng.choice(entries[model][-2000:])
            request = stored_request if model % 2 else request
        else:
            message = {"role": "assistant", "content": prose(rng.randint(30, 120))}
            choice = {"index": 0, "message": message, "finish_reason": "stop"}
            response = orjson.dumps({"id": f"chatcmpl-{row:x}", "choices": [choice]}).decode()
            entries[model].append((request, response))
            del entries[model][:-2000]
        yield {
            "request_id": f"req-{row}",
            "timestamp": START + timedelta(seconds=86_000 * row / rows),
            "model": f"model-{model}",
            "tenant": f"tenant-{model}",
            "user": f"user-{rng.randrange(5000)}",
            "cache_hit": hit,
            "request_body": request,
            "response_body": response,
        }


def write(rows: int, path: Path) -> None:
    records = generate(rows)
    schema = pl.DataFrame(list(generate(1))).to_arrow().schema
    with pq.ParquetWriter(path, schema, compression="zstd") as writer:
        while group := [record for _, record in zip(range(ROWS_PER_GROUP), records, strict=False)]:
            writer.write_table(pl.DataFrame(group).to_arrow())


if __name__ == "__main__":
    write(int(sys.argv[1]), Path(sys.argv[2]))
