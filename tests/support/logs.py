"""Small logs, written by hand in a test."""

import json
from datetime import UTC, datetime, timedelta
from itertools import product

import polars as pl

from cachelint.common.bundled import SAMPLE_LOG

START = datetime(2026, 3, 2, 9, tzinfo=UTC)
SMALL_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
SMALL = ("--embedder", SMALL_MODEL)

UNRELATED = [
    "Ferries leave the north harbour hourly until dusk.",
    "Knead dough gently, then rest it overnight.",
    "Quarterly revenue exceeded every analyst forecast.",
    "Violins need fresh strings twice each season.",
    "Glaciers carved these valleys millennia ago.",
    "Penalty kicks decided yesterday's championship final.",
    "Firmware updates require administrator privileges.",
    "Orchids prefer humid shade and sparse watering.",
    "Tenants must give landlords written notice.",
    "Comets trail dust while approaching perihelion.",
]
TOPICS = {
    "reset my password": "Use the link on the sign-in page.",
    "track my parcel": "Open Orders and choose Track.",
    "cancel my subscription": "Go to Plan and choose Cancel.",
    "download an invoice": "Invoices are under Billing.",
    "change the delivery address": "Edit it under Addresses.",
    "return a damaged item": "Print a return label from Orders.",
}
_OPENINGS = (
    "How do I",
    "How can I",
    "I want to",
    "Please help me",
    "I need to",
    "Can I",
    "Show me how to",
    "I would like to",
)
_ENDINGS = (
    "",
    " please",
    " online",
    " in the app",
    " quickly",
    " myself",
    " on the website",
    " from my phone",
)


def chat(question, system=None, **settings):
    messages = [{"role": "system", "content": system}] * bool(system)
    turns = question if isinstance(question, list) else [{"role": "user", "content": question}]
    return {"messages": messages + turns, **settings}


def completion(text, id="reply", finish_reason="stop"):
    message = {"role": "assistant", "content": text}
    return {"id": id, "choices": [{"index": 0, "message": message, "finish_reason": finish_reason}]}


class Log(list):
    """Rows in time order, a second apart unless a test says otherwise."""

    def miss(self, request, answer=None, **fields):
        number = len(self)
        answer = (
            f"The answer that request {number} got from the model." if answer is None else answer
        )
        body = completion(answer, f"reply-{number}") if isinstance(answer, str) else answer
        return self._add(request, json.dumps(body), False, fields)

    def hit(self, request, origin, **fields):
        return self._add(request, origin["response_body"], True, fields)

    def _add(self, request, response_body, hit, fields):
        request = chat(request) if isinstance(request, str) else request
        after = fields.pop("after", timedelta(seconds=1))
        row = {
            "request_id": f"r{len(self):04}",
            "timestamp": self[-1]["timestamp"] + after if self else START,
            "model": "small",
            "cache_hit": hit,
            "request_body": json.dumps(request),
            "response_body": response_body,
        }
        self.append(row | fields)
        return self[-1]


def frame_of(rows):
    return rows if isinstance(rows, pl.DataFrame) else pl.DataFrame(rows, infer_schema_length=None)


def sample():
    return pl.read_parquet(SAMPLE_LOG)


def collapsed_log(**fields):
    log = Log()
    origin = log.miss(UNRELATED[0], **fields)
    for text in UNRELATED[1:]:
        log.hit(text, origin, **fields)
    return log


def repeating_log(repeats=12, texts=UNRELATED, **fields):
    log = Log()
    origins = [log.miss(text, **fields) for text in texts]
    for _, (text, origin) in product(range(repeats), zip(texts, origins, strict=True)):
        log.hit(text, origin, **fields)
    return log


def faq(rng, size):
    """Paraphrases, each answered afresh, and their answer keys."""
    log, keys = Log(), []
    for _ in range(size):
        topic = rng.choice(list(TOPICS))
        row = log.miss(f"{rng.choice(_OPENINGS)} {topic}{rng.choice(_ENDINGS)}?", TOPICS[topic])
        keys.append({"request_id": row["request_id"], "answer_key": topic})
    return log, keys
