"""The chance that a hit is wrong, from its workload's predicted answers and from the pair alone."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from cachelint.judge.difference import Difference
from cachelint.judge.evidence.evidence import WorkloadEvidence
from cachelint.judge.evidence.predictions import p_wrong_of
from cachelint.judge.served import Served
from cachelint.models.models import Models
from cachelint.models.number_format import NumberFormat, fastest_number_format
from cachelint.models.verifier import CORRECT_BELOW, WRONG_ABOVE, Verifier, reader_for

OVERRULES_BELOW = 0.2
"""A score that sets aside a rule's evidence, where that is short of proof."""
_THRESHOLDS = (CORRECT_BELOW, OVERRULES_BELOW, WRONG_ABOVE)
_SUREST = 1e-4


class Score(NamedTuple):
    p_wrong: float
    is_of_pair_alone: bool
    """That model was fitted where half of the pairs are wrong. In a log, far fewer may be."""
    contested: bool = False
    """The answers' verdict and the pair's are opposed."""


class _Prediction(NamedTuple):
    p_wrong: float
    has_twin: bool


def scores(hits: Sequence[Served], strictness: Sequence[float], models: Models) -> list[Score]:
    predictions = _predictions(hits, strictness, models)
    # Reading a pair costs a hundred times as much as predicting its answer.
    to_read = [
        at for at, hit in enumerate(hits) if not _is_enough(predictions.get(at), hit.difference)
    ]

    def score(at: int, of_pair: float | None) -> Score:
        return _combined(predictions.get(at), of_pair, strictness[at], hits[at])

    of_pair = _read(hits, to_read, Verifier(models, estimate=True))
    if fastest_number_format() is not NumberFormat.FLOAT32:
        close = [at for at in to_read if _is_close_call(hits[at], of_pair[at], partial(score, at))]
        of_pair |= _read(hits, close, Verifier(models))
    return [score(at, of_pair.get(at)) for at in range(len(hits))]


def _read(hits: Sequence[Served], places: list[int], verifier: Verifier) -> dict[int, float]:
    passages = [hits[at].difference.passages for at in places]
    english = [hits[at].evidence.is_english for at in places]
    return dict(zip(places, verifier.p_wrong(passages, english), strict=True))


def _is_close_call(hit: Served, estimate: float, score: Callable[[float], Score]) -> bool:
    """Could the error of bfloat16 change the verdict?"""
    readers = (reader_for(pair, hit.evidence.is_english) for pair in hit.difference.passages.pairs)
    margin = max((reader.margin for reader in readers), default=0.0)
    log_odds = logit(np.clip(estimate, _SUREST, 1 - _SUREST))
    low, high = (score(float(expit(log_odds + error))) for error in (-margin, margin))
    # Such scores are ranked against each other, so each can be near a tie.
    is_ranked = high.is_of_pair_alone and high.p_wrong >= WRONG_ABOVE
    crosses = any(low.p_wrong <= threshold <= high.p_wrong for threshold in _THRESHOLDS)
    return is_ranked or crosses or low.contested != high.contested


def _is_enough(prediction: _Prediction | None, difference: Difference) -> bool:
    """An embedding hardly sees a negation, a figure or a swap, so a prediction does not either."""
    edit = difference.edit
    if prediction is None or edit is None or not prediction.has_twin:
        return False
    return not (
        edit.flip or edit.negated or edit.number_changed or edit.number_added or edit.name_changed
    )


def _combined(
    prediction: _Prediction | None, of_pair: float | None, strictness: float, hit: Served
) -> Score:
    if of_pair is not None and hit.evidence.fresh.are_enough:
        of_pair *= 1 - hit.luck()
    if prediction is None:
        assert of_pair is not None
        return Score(1 - (1 - of_pair) * (1 - strictness), is_of_pair_alone=not strictness)
    if of_pair is None:
        return Score(prediction.p_wrong, is_of_pair_alone=False)
    if prediction.has_twin:
        return Score(prediction.p_wrong, is_of_pair_alone=False, contested=of_pair >= 0.5)
    pooled = logit(np.clip([prediction.p_wrong, of_pair], _SUREST, 1 - _SUREST)).mean()
    return Score(float(expit(pooled)), is_of_pair_alone=False, contested=of_pair >= 0.5)


def _predictions(
    hits: Sequence[Served], strictness: Sequence[float], models: Models
) -> dict[int, _Prediction]:
    """By place in `hits`, for those of a workload whose answers can be predicted."""
    places: defaultdict[WorkloadEvidence, list[int]] = defaultdict(list)
    for at, hit in enumerate(hits):
        if hit.difference.has_parts and not strictness[at]:
            places[hit.evidence].append(at)
    found: dict[int, _Prediction] = {}
    for evidence, group in places.items():
        if predictor := evidence.predictor(models):
            asked, cached = zip(*(hits[at].difference.payloads for at in group), strict=True)
            agreement, have_twins = predictor.compare(
                asked, cached, [hits[at].answer for at in group]
            )
            each = map(_Prediction, p_wrong_of(agreement).tolist(), have_twins.tolist())
            found.update(zip(group, each, strict=True))
    return found
