"""Write a synthetic log: generate_log.py SHAPE ROWS FILE.parquet"""

import random
import sys
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import orjson
import polars as pl
import pyarrow.parquet as pq

MODELS = 12
ROWS_PER_GROUP = 20_000
START = datetime(2026, 5, 12, tzinfo=UTC)


class Shape(NamedTuple):
    templates: int = MODELS
    system_words: int = 190
    most_words: int = 110
    hit_share: float | None = 0.4
    """`None` makes every second request a hit."""
    repeats: bool = True
    """In every second template, a hit repeats its origin's request."""
    dimensions: int = 64
    is_agent: bool = False
    """Each request has its caller, the date, documents, earlier turns, a tool and its result."""


SHAPES = {
    "usual": Shape(dimensions=0),  # 2.4 KB of bodies a row.
    "templates": Shape(templates=1_000, system_words=30, most_words=30),
    "giant": Shape(templates=1, hit_share=1),
    "long": Shape(most_words=15_000),
    "unique": Shape(hit_share=0.05, repeats=False),
    "agents": Shape(templates=4, system_words=80, most_words=25, is_agent=True),
    "vectors": Shape(1, 5, 12, None, dimensions=384),
}


class Prose:
    def __init__(self, rng: random.Random) -> None:
        self._rng = rng
        letters = "etaoinshrdlucmfwyp"
        self._words = ["".join(rng.choices(letters, k=rng.randint(2, 9))) for _ in range(20_000)]

    def __call__(self, length: int) -> str:
        return " ".join(self._rng.choices(self._words, k=length))


class Agent:
    """What a support agent sends with a question. Its texts have capitals, figures and stops."""

    def __init__(self, rng: random.Random, prose: Prose) -> None:
        self._rng, self._prose = rng, prose
        self._names = [prose(2).title() for _ in range(2_000)]
        self._documents = [self.sentences(6) for _ in range(3_000)]

    def sentences(self, count: int) -> str:
        rng, prose = self._rng, self._prose
        return " ".join(
            f"{prose(5).capitalize()} {rng.choice(self._names)} {rng.randrange(999)} {prose(5)}."
            for _ in range(count)
        )

    def body(self, model: str, instructions: str, question: str) -> dict[str, object]:
        rng = self._rng
        caller = f"You are talking to {rng.choice(self._names)}. Today is {START:%Y-%m-%d}."
        documents = "\n\n".join(rng.sample(self._documents, 3))
        system = f"{instructions}\n{caller}\nUse these documents:\n{documents}"
        messages: list[dict[str, object]] = [{"role": "system", "content": system}]
        if rng.random() < 0.5:
            arguments = f'{{"order": {rng.randrange(10**6)}}}'
            call = {"id": "c", "function": {"name": "find_order", "arguments": arguments}}
            messages += [
                {"role": "user", "content": self.sentences(1)},
                {"role": "assistant", "tool_calls": [call]},
                {"role": "tool", "tool_call_id": "c", "content": self.sentences(2)},
                {"role": "assistant", "content": self.sentences(2)},
            ]
        messages.append({"role": "user", "content": f"{question.capitalize()}?"})
        tool = {"name": "find_order", "parameters": {"type": "object"}}
        return {
            "model": model,
            "messages": messages,
            "tools": [{"type": "function", "function": tool}],
        }


def generate(shape: Shape, rows: int) -> Iterator[dict[str, object]]:
    rng, noise = random.Random(0), np.random.default_rng(0)
    prose = Prose(rng)
    system_prompts = [prose(shape.system_words) for _ in range(shape.templates)]
    agent = Agent(rng, prose) if shape.is_agent else None
    entries: list[list[tuple]] = [[] for _ in system_prompts]
    for row in range(rows):
        template = rng.randrange(shape.templates) if row > 1 else 0
        model, stored = f"model-{template % MODELS}", entries[template]
        is_due = row % 2 == 1 if shape.hit_share is None else rng.random() < shape.hit_share
        hit = bool(stored) and (is_due or row == 1)
        instructions, question = system_prompts[template], prose(rng.randint(10, shape.most_words))
        messages = [
            {"role": "system", "content": instructions},
            {"role": "user", "content": question},
        ]
        body = (
            agent.body(model, instructions, question)
            if agent
            else {"model": model, "messages": messages}
        )
        request = orjson.dumps(body).decode()
        vector = noise.standard_normal(shape.dimensions, np.float32)
        if hit:
            stored_request, response, stored_vector = rng.choice(stored)
            is_repeat = shape.repeats and template % 2
            request = stored_request if is_repeat else request
            vector = stored_vector + (0 if is_repeat else 0.1) * vector
        else:
            answer = agent.sentences(4) if agent else prose(rng.randint(30, 120))
            message = {"role": "assistant", "content": answer}
            choice = {"index": 0, "message": message, "finish_reason": "stop"}
            response = orjson.dumps({"id": f"chatcmpl-{row:x}", "choices": [choice]}).decode()
            stored.append((request, response, vector))
            del stored[:-2000]
        yield {
            "request_id": f"req-{row}",
            "timestamp": START + timedelta(seconds=86_000 * row / rows),
            "model": model,
            "tenant": f"tenant-{template % MODELS}",
            "user": f"user-{rng.randrange(5000)}",
            "cache_hit": hit,
            "request_body": request,
            "response_body": response,
        } | ({"vector": pl.Series(vector)} if shape.dimensions else {})


def write(shape: Shape, rows: int, path: Path) -> None:
    records = generate(shape, rows)
    schema = pl.DataFrame(list(generate(shape, 1))).to_arrow().schema
    with pq.ParquetWriter(path, schema, compression="zstd") as writer:
        while group := list(islice(records, ROWS_PER_GROUP)):
            writer.write_table(pl.DataFrame(group).to_arrow())


if __name__ == "__main__":
    write(SHAPES[sys.argv[1]], int(sys.argv[2]), Path(sys.argv[3]))
