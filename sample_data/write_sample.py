"""Write the sample log and its labels by running made-up traffic through a real semantic cache."""

import json
import random
import sys
import tomllib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from hashlib import sha256
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from sentence_transformers import SentenceTransformer

HERE = Path(__file__).parent
SEED = 512
DAY = datetime(2026, 5, 12, tzinfo=UTC)
EMBEDDER = "sentence-transformers/all-mpnet-base-v2"
THRESHOLD = 0.95
# Another CPU or runtime shifts cosines slightly; a replay there must make the same decisions.
MIN_MARGIN = 0.003
# model: (requests, hits, unique requests among hits, unique answers among hits)
INCIDENT = {
    "DeepSeek V4 Flash": (200, 199, 198, 1),
    "glm-4.6-thinking": (100, 38, 13, 1),
    "gpt-5-nano": (31, 29, 28, 2),
    "gpt-oss-120b": (18, 17, 17, 1),
    "qwen3-vl-flash": (17, 16, 16, 1),
}
HEALTHY_MODEL = "support-bot"
# One tenant a model, so that no hit crosses tenants.
TENANTS = {
    "DeepSeek V4 Flash": "page-translator",
    "glm-4.6-thinking": "operations",
    "gpt-5-nano": "reader-plugin",
    "gpt-oss-120b": "facilities",
    "qwen3-vl-flash": "image-library",
    HEALTHY_MODEL: "stationery-shop",
}
USERS_PER_TENANT = 6
USD_PER_PROMPT_TOKEN = 0.4e-6
USD_PER_COMPLETION_TOKEN = 1.6e-6

Table = dict[str, Any]
Vector = NDArray[np.float32]


@dataclass(frozen=True)
class Request:
    model: str
    system: str | None
    user: str
    answer: str | None = None  # written only for requests that are expected to reach the model
    intent: str | None = None  # shared by paraphrases; without one, only repeats share an answer

    @property
    def text(self) -> str:
        return f"{self.system}\n{self.user}" if self.system else self.user

    @property
    def answer_key(self) -> str:
        return self.intent or sha256(self.text.encode()).hexdigest()[:12]

    @property
    def body(self) -> str:
        turns = {"system": self.system, "user": self.user}
        messages = [{"role": role, "content": text} for role, text in turns.items() if text]
        return to_json({"model": self.model, "messages": messages})


def to_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def read_texts(name: str) -> Table:
    return tomllib.loads((HERE / "texts" / f"{name}.toml").read_text(encoding="utf-8"))


def compose_log(topic: Table, characters: int, rng: random.Random) -> list[str]:
    """Return the lines of a working log on one topic, just over `characters` long."""
    lines = [topic["heading"]]
    entries = list(product(topic["places"], topic["notes"]))
    while True:
        for place, note in rng.sample(entries, len(entries)):
            lines.append(f"Day {len(lines)}, {place}: {note}")
            if sum(map(len, lines)) >= characters:
                return lines


def family(model: str, system: str | None, messages: list[str], answer: str) -> list[Request]:
    """Return requests that share a template. `answer` fits the first message only."""
    return [Request(model, system, m, answer if m == messages[0] else None) for m in messages]


def translations(model: str, system: str, page: Table, long: list[list[str]]) -> list[Request]:
    def with_segments(fields: Table, texts: list[str]) -> str:
        return to_json(fields | {"segments": [{"id": i, "text": t} for i, t in enumerate(texts)]})

    fixed = {key: page[key] for key in ("targetLanguage", "title", "description", "tone")}
    posts = [post.split(" | ") for post in page["posts"]] + long
    messages = [with_segments(fixed, post) for post in posts]
    return family(model, system, messages, with_segments({}, page["answer"]))


def build_workloads(rng: random.Random) -> Iterator[list[Request]]:
    """Yield each workload's requests, with the repeats that the incident's table implies."""
    plugin, summariser, questions = map(read_texts, ("translations", "summaries", "questions"))
    topics = summariser["topics"]

    long_posts = [compose_log(t, 600 + 330 * i, rng) for i, t in enumerate(topics)]
    notebook = translations("DeepSeek V4 Flash", plugin["system"], plugin["notebook"], long_posts)
    yield notebook + notebook[:2]
    market = translations("gpt-5-nano", plugin["system"], plugin["market"], [])
    yield market + market[-1:]
    yield translations("gpt-5-nano", plugin["system"], plugin["trails"], [])

    documents = ["\n".join(compose_log(t, t["kilobytes"] * 1000, rng)) for t in topics]
    yield 3 * family("glm-4.6-thinking", summariser["system"], documents, summariser["answer"])
    yield [Request("glm-4.6-thinking", None, *pair) for pair in questions["one_offs"].items()]

    for model, task in read_texts("prefixes").items():
        yield family(model, None, [task["prefix"] + p for p in task["payloads"]], task["answer"])

    support = questions["support"]
    for name, intent in support["intents"].items():
        asked = intent["questions"] + intent["questions"][:1]
        yield [Request(HEALTHY_MODEL, support["system"], q, intent["answer"], name) for q in asked]


def build_traffic(rng: random.Random) -> list[tuple[datetime, Request]]:
    """Scatter every workload over the day. Its first request stays first: that has an answer."""
    traffic: list[tuple[datetime, Request]] = []
    for first, *rest in build_workloads(rng):
        rng.shuffle(rest)
        times = sorted(DAY + timedelta(days=rng.random()) for _ in range(1 + len(rest)))
        traffic += zip(times, [first, *rest], strict=True)
    return sorted(traffic, key=lambda arrival: arrival[0])


def embed(texts: list[str]) -> list[Vector]:
    """Embed each distinct token window once: most long requests are equal after truncation."""
    model = SentenceTransformer(EMBEDDER, device="cpu")
    token_ids = model.tokenizer(texts, truncation=True, max_length=model.max_seq_length)
    windows = [tuple(ids) for ids in token_ids["input_ids"]]
    examples = dict(zip(windows, texts, strict=True))
    vectors = model.encode(list(examples.values()), batch_size=8, normalize_embeddings=True)
    vector_of = dict(zip(examples, np.asarray(vectors), strict=True))
    return [vector_of[window] for window in windows]


def call_model(request: Request, timestamp: datetime, rng: random.Random) -> Table:
    """Return what the log records for a miss, at roughly four characters a token."""
    if request.answer is None:
        sys.exit(f"{request.model}: unexpected miss, with no answer: ...{request.user[-80:]}")
    prompt, completion = len(request.text) // 4 + 1, len(request.answer) // 4 + 1
    message = {"role": "assistant", "content": request.answer}
    response = {
        "id": f"chatcmpl-{rng.getrandbits(96):024x}",
        "object": "chat.completion",
        "created": int(timestamp.timestamp()),
        "model": request.model,
        "choices": [{"index": 0, "message": message, "finish_reason": "stop"}],
        "usage": {
            "prompt_tokens": prompt,
            "completion_tokens": completion,
            "total_tokens": prompt + completion,
        },
    }
    return {
        "response_body": to_json(response),
        "similarity": None,
        "cost_usd": round(prompt * USD_PER_PROMPT_TOKEN + completion * USD_PER_COMPLETION_TOKEN, 8),
        "latency_ms": rng.randint(350, 900) + 18 * completion,
    }


def run_cache(traffic: list[tuple[datetime, Request]], rng: random.Random) -> pl.DataFrame:
    """Serve the model's nearest entry at or above the threshold. Only misses store."""
    caches: dict[str, list[tuple[Vector, Table]]] = defaultdict(list)
    vectors = embed([request.text for _, request in traffic])
    rows: list[Table] = []
    for (timestamp, request), vector in zip(traffic, vectors, strict=True):
        cache, tenant = caches[request.model], TENANTS[request.model]
        scored = ((float(vector @ stored), origin) for stored, origin in cache)
        cosine, origin = max(scored, key=lambda pair: pair[0], default=(-1.0, {}))
        row: Table = {
            "request_id": f"req-{len(rows) + 1:04d}",
            "timestamp": timestamp,
            "model": request.model,
            "tenant": tenant,
            "user": f"{tenant}-u{rng.randint(1, USERS_PER_TENANT)}",
            "cache_hit": cosine >= THRESHOLD,
            "request_body": request.body,
        }
        if row["cache_hit"]:
            row |= {
                "response_body": origin["response_body"],
                "similarity": round(cosine, 4),
                "cost_usd": 0.0,
                "latency_ms": rng.randint(20, 70),
            }
        else:
            row |= call_model(request, timestamp, rng)
            cache.append((vector, row))
        row["answer_key"] = request.answer_key
        row["wrong"] = row["cache_hit"] and origin["answer_key"] != request.answer_key
        row["margin"] = abs(cosine - THRESHOLD)
        rows.append(row)
    return pl.DataFrame(rows, infer_schema_length=None)


def check(log: pl.DataFrame) -> None:
    """Print what the cache did, and exit with an error unless that reproduces the incident."""
    hit = pl.col("cache_hit")
    answer = pl.col("response_body").str.json_path_match("$.choices[0].message.content")
    table = log.group_by("model").agg(
        requests=pl.len(),
        hits=hit.sum(),
        unique_requests=pl.col("request_body").filter(hit).n_unique(),
        unique_responses=answer.filter(hit).n_unique(),
        wrong=pl.col("wrong").sum(),
        margin=pl.col("margin").min(),
    )
    print(table.sort("model"))
    incident = table.filter(pl.col("model") != HEALTHY_MODEL)
    if {row[0]: row[1:] for row in incident.drop("wrong", "margin").rows()} != INCIDENT:
        sys.exit("The table differs from the incident's.")
    if incident["wrong"].sum() < 0.9 * int(incident["hits"].sum()):
        sys.exit("Under 90% of the incident's hits are wrong.")
    if table.filter(model=HEALTHY_MODEL)["wrong"].item():
        sys.exit(f"{HEALTHY_MODEL} served a wrong hit.")
    if too_close := log.filter(pl.col("margin") < MIN_MARGIN)["request_body"].to_list():
        sys.exit("\n".join(["Too close to the threshold:", *(b[-120:] for b in too_close)]))
    if log["timestamp"].is_duplicated().any():
        sys.exit("Two requests share a timestamp.")


def main() -> None:
    rng = random.Random(SEED)
    log = run_cache(build_traffic(rng), rng)
    check(log)
    labels = log.select("request_id", "answer_key", labelled_by=pl.lit("construction"))
    labels.write_parquet(HERE / "incident.labels.parquet", compression="zstd")
    log = log.drop("answer_key", "wrong", "margin")
    log.write_parquet(HERE / "incident.parquet", compression="zstd", compression_level=19)


if __name__ == "__main__":
    main()
