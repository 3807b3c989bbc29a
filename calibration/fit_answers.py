"""Fit the two coefficients of the predicted answers: python calibration/fit_answers.py DATA_FOLDER

The questions are real, and the answers are made up, in styles from one sentence for each intent to
loosely related ones. Copy what it prints into cachelint/judge/evidence/predictions.py.
"""

import random
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
from sklearn.linear_model import LogisticRegression

from cachelint.judge.evidence.predictions import AnswerPredictor, Embed
from cachelint.models.models import Models
from cachelint.models.verifier import ENGLISH
from cachelint.render.progress import show_progress

OPENINGS = ["", "Thanks for asking.", "Sure, I can help.", "I am sorry for the trouble."]


class MadeLog(NamedTuple):
    data: str
    intents: int
    requests: int
    threshold: float
    facts: int
    """Of an intent. Each answer tells up to two, so more of them make looser answers."""


LOGS = [
    MadeLog("clinc150", 40, 1_200, 0.6, 4),
    MadeLog("clinc150", 100, 1_200, 0.65, 1),
    MadeLog("banking77", 25, 1_000, 0.72, 4),
    MadeLog("banking77", 77, 500, 0.65, 3),
    MadeLog("banking77", 50, 1_500, 0.78, 1),
]


def agreements(log: MadeLog, data: Path, embed: Embed) -> tuple[np.ndarray, np.ndarray]:
    """Of each hit of a simulated cache, and whether that hit was wrong."""
    rng = random.Random(0)
    rows = pl.read_parquet(data / f"{log.data}.parquet").unique("text", maintain_order=True)
    intents = rng.sample(sorted(set(rows["label"])), log.intents)
    rows = rows.filter(pl.col("label").is_in(intents)).sample(log.requests, shuffle=True, seed=0)
    sentences = pl.read_parquet(data / "ntrex.parquet")["text"].to_list()
    facts = {intent: rng.sample(sentences, log.facts) for intent in intents}
    questions, labels = rows["text"].to_list(), rows["label"].to_list()

    vectors, answers, origins = embed(questions), {}, {}
    for at, label in enumerate(labels):
        entries = list(answers)
        similarities = vectors[entries] @ vectors[at]
        if entries and similarities.max() >= log.threshold:
            origins[at] = entries[similarities.argmax()]
        else:
            told = rng.sample(facts[label], min(2, log.facts))
            answers[at] = " ".join([rng.choice(OPENINGS), label.replace("_", " "), *told])

    predictor = AnswerPredictor([questions[at] for at in answers], list(answers.values()), embed)
    agreement, _ = predictor.compare(
        [questions[at] for at in origins],
        [questions[at] for at in origins.values()],
        [answers[at] for at in origins.values()],
    )
    return agreement, np.array([labels[hit] != labels[at] for hit, at in origins.items()])


def main(data: Path) -> None:
    embed = Models(progress=show_progress).embedder(ENGLISH.embedder).embed
    scores, wrong = zip(*(agreements(log, data, embed) for log in LOGS), strict=True)
    model = LogisticRegression(C=1_000).fit(np.concatenate(scores)[:, None], np.concatenate(wrong))
    print(f"_SLOPE, _OFFSET = {model.coef_[0, 0]:.1f}, {model.intercept_[0]:.1f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
