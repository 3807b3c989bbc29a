"""The chance that two texts need different answers, from small local models."""

import json
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Indel
from scipy.special import expit

from cachelint.models.models import Models
from cachelint.models.number_format import NumberFormat, fastest_number_format
from cachelint.text.edits import Edit
from cachelint.text.language import UNKNOWN, is_english, language_of
from cachelint.text.passages import Passages

# A wrong "correct" costs more than a wrong "wrong", so it needs more certainty.
CORRECT_BELOW = 0.06
WRONG_ABOVE = 0.8
_SURE_OF_LANGUAGE = 0.999
WEIGHTS = Path(__file__).with_name("verifier_weights.json")

Floats = NDArray[np.float64]


class Reader(NamedTuple):
    name: str
    embedder: str
    entailment: str
    margin: float
    """How far off its log odds may be in bfloat16: three times the largest error measured."""


ENGLISH = Reader(
    "english",
    "sentence-transformers/all-MiniLM-L6-v2",
    "cross-encoder/nli-deberta-v3-xsmall",
    0.2,
)
MULTILINGUAL = Reader(
    "multilingual",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli",
    1.0,
)


def reader_for(pair: tuple[str, str], amid_english: bool = False) -> Reader:
    text = f"{pair[0][:100]} {pair[1][:100]}"
    if amid_english and text.isascii() and language_of(text, _SURE_OF_LANGUAGE) in ("en", UNKNOWN):
        return ENGLISH
    return ENGLISH if is_english(text) else MULTILINGUAL


class Verifier:
    def __init__(self, models: Models, estimate: bool = False) -> None:
        """`estimate` allows bfloat16, for a caller that rechecks its close calls."""
        self._models = models
        self._estimate = estimate

    def p_wrong(
        self, differences: Sequence[Passages], amid_english: Sequence[bool] = ()
    ) -> list[float]:
        """Two texts are as different as their most different passage."""
        readers = {
            pair: reader_for(pair, bool(amid_english and amid_english[at]))
            for at, each in enumerate(differences)
            for pair in each.pairs
        }
        log_odds: dict[tuple[str, str], float] = {}
        for reader in (ENGLISH, MULTILINGUAL):
            if pairs := [pair for pair, chosen in readers.items() if chosen == reader]:
                scores = predict(_weights()[reader.name], self.features(pairs, reader))
                log_odds.update(zip(pairs, scores.tolist(), strict=True))
        chances = []
        for passages in differences:
            worst = max((log_odds[pair] for pair in passages.pairs), default=0.0)
            chances.append(round(float(expit(worst if passages.complete else max(worst, 0.0))), 6))
        return chances

    def features(self, pairs: Sequence[tuple[str, str]], reader: Reader) -> Floats:
        """The same whichever text comes first. The first column is the cosine similarity."""
        edits = [Edit.between(*pair) for pair in pairs]
        changed = [(" ".join(edit.removed[:8]), " ".join(edit.added[:8])) for edit in edits]
        texts = [text for pair in (*pairs, *changed) for text in pair]
        embedder = self._models.embedder(reader.embedder)
        vectors = embedder.estimate(texts) if self._estimate else embedder.embed(texts)
        cosine, changed_cosine = np.split((vectors[::2] * vectors[1::2]).sum(axis=1), 2)
        both_ways = [*pairs, *((second, first) for first, second in pairs)]
        number_format = fastest_number_format() if self._estimate else NumberFormat.FLOAT32
        entailment = self._models.entailment(reader.entailment)
        scores = entailment.log_probabilities(both_ways, number_format)
        inference = np.sort(np.stack(np.split(scores, 2)), axis=0)
        wording = [_wording(pair, edit) for pair, edit in zip(pairs, edits, strict=True)]
        substituted = np.array([bool(edit.removed and edit.added) for edit in edits])
        columns = [
            cosine,
            np.log(1.01 - cosine),
            *inference,
            *np.exp(inference),
            changed_cosine * substituted,
            substituted,
            wording,
        ]
        return np.column_stack(columns).astype(np.float64)


def _wording(pair: tuple[str, str], edit: Edit) -> list[float]:
    fewer, more = sorted([len(edit.removed), len(edit.added)])
    return [
        edit.shared_words,
        edit.shared_words - edit.shared_in_order,
        Indel.normalized_similarity(pair[0].lower(), pair[1].lower()),
        Indel.normalized_similarity("".join(edit.removed), "".join(edit.added)),
        np.log1p(fewer),
        np.log1p(more),
        np.log1p(min(len(text.encode()) for text in pair)),
        edit.number_changed,
        edit.number_added,
        edit.symbol_changed,
        edit.negated,
        edit.name_changed,
        edit.name_added,
    ]


def predict(weights: dict[str, Any], features: Floats) -> Floats:
    """Log odds from a network with one hidden layer, which calibration/fit.py fits."""
    hidden = np.tanh(features @ np.array(weights["hidden"]) + weights["hidden_offsets"])
    return np.asarray(hidden @ np.array(weights["output"]) + weights["output_offset"])


@cache
def _weights() -> dict[str, Any]:
    return dict(json.loads(WEIGHTS.read_bytes()))
