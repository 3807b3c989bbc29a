"""Tune on the first half of a log, and serve the second: python benchmarks/tuning.py FOLDER

FOLDER holds logs/faq.parquet with its labels, and data/clinc150.parquet.
"""

import json
import random
import sys
import tempfile
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

import polars as pl

from cachelint.judge.judge import Judge
from cachelint.judge.rates import rate_of
from cachelint.judge.settings import AuditSettings
from cachelint.log.open import open_log
from cachelint.models.models import Models
from cachelint.pipeline import load_policy
from cachelint.replay.lookups import replayable, traffic_for
from cachelint.replay.replay import serve
from cachelint.tune.tune import tune

EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
START = datetime(2026, 7, 6, tzinfo=UTC)


def assistant_log(questions: pl.DataFrame) -> pl.DataFrame:
    """9,000 questions in random order, and about one repeat for every nine."""
    rng, seen, asked = random.Random(0), [], []
    for question in questions.sample(9_000, seed=1, shuffle=True).iter_rows(named=True):
        asked.append(question)
        if seen and rng.random() < 0.11:
            asked.append(rng.choice(seen))
        seen.append(question)
    return pl.DataFrame(
        {
            "request_id": f"r{number}",
            "timestamp": START + timedelta(seconds=number),
            "model": "assistant",
            "request_body": json.dumps({"messages": [{"role": "user", "content": each["text"]}]}),
            "response_body": f"Answer {number}.",
            "answer_key": each["label"],
        }
        for number, each in enumerate(asked)
    )


def measure(name: str, log: pl.DataFrame, folder: Path) -> None:
    half, models = len(log) // 2, Models()
    whole, first, labels = (folder / f"{each}.parquet" for each in ("whole", "first", "labels"))
    log.select("request_id", "answer_key").write_parquet(labels)
    log.drop("answer_key").write_parquet(whole)
    log.drop("answer_key").head(half).write_parquet(first)
    settings = AuditSettings(labels=labels, use_model=False)
    tuned = tune(open_log(str(first)), 0.01, settings, models, load_policy("fingerprint", EMBEDDER))
    assert tuned.supported

    judge = Judge(traffic_for(open_log(str(whole)), [tuned.policy]), settings, models)
    rows = replayable(judge.traffic)
    for policy in (replace(load_policy("raw", EMBEDDER), name="0.95"), tuned.policy):
        for cache, replayed in (("warm", rows), ("empty", rows.slice(half))):
            verdicts = serve(policy, judge, replayed).judgement.verdicts
            rate = rate_of(verdicts.filter(pl.col("hit") >= half))
            print(name, len(log) - half, policy.name, cache, rate.hits, rate.false_positive_rate)


shared = Path(sys.argv[1])
faq = pl.read_parquet(shared / "logs/faq.parquet").join(
    pl.read_parquet(shared / "logs/faq.labels.parquet"), on="request_id", maintain_order="left"
)
with tempfile.TemporaryDirectory() as scratch:
    measure("faq", faq, Path(scratch))
    measure(
        "clinc150", assistant_log(pl.read_parquet(shared / "data/clinc150.parquet")), Path(scratch)
    )
