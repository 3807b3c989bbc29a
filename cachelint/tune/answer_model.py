"""Fit the classifier from embedding to answer."""

import warnings
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold

from cachelint.models.embedder import Vectors
from cachelint.pipeline.classifier import Classifier
from cachelint.replay.cache import Places

_FEWEST_EXAMPLES = 5
_MOST_ANSWERS = 1_000
_FOLDS = 4
# Unit vectors are short, so they need weak regularisation to reach any confidence.
_INVERSE_PENALTY = 100
_ANCHOR_QUANTILE = 0.6


class Fitted(NamedTuple):
    classifier: Classifier
    answers: Places
    """For each example, from a model that had not seen it."""
    chances: Vectors


def fit_answers(vectors: Vectors, keys: Sequence[str]) -> Fitted | None:
    """One example a distinct text. `None` unless most of them share their answer with others."""
    common = [
        key for key, count in Counter(keys).most_common(_MOST_ANSWERS) if count >= _FEWEST_EXAMPLES
    ]
    number = {key: at for at, key in enumerate(sorted(common))}
    # Rare answers are one more class, which is never served.
    targets = np.array([number.get(key, len(number)) for key in keys])
    if len(number) < 2 or (targets < len(number)).mean() < 0.5:
        return None
    answers, chances = np.zeros(len(keys), np.int64), np.zeros(len(keys), np.float32)
    for seen, unseen in KFold(_FOLDS, shuffle=True, random_state=0).split(vectors):
        answers[unseen], chances[unseen] = _fit(
            vectors[seen], targets[seen], len(number) + 1
        ).predict(vectors[unseen])
    classifier = _fit(vectors, targets, len(number) + 1)
    for answer in np.unique(answers[answers < len(number)]):
        predicted = answers == answer
        anchor = np.quantile(chances[predicted], _ANCHOR_QUANTILE)
        # Where even the surest predictions were wrong, no entry can stand for the class.
        if (targets[predicted & (chances >= anchor)] == answer).all():
            classifier.anchors[answer] = anchor
    return Fitted(classifier, answers, chances)


def _fit(vectors: Vectors, targets: Places, classes: int) -> Classifier:
    weights, offsets = (
        np.zeros((classes, vectors.shape[1]), np.float32),
        np.full(classes, -1e4, np.float32),
    )
    if len(set(targets)) > 1:
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            model = LogisticRegression(C=_INVERSE_PENALTY, max_iter=300).fit(vectors, targets)
        # With two classes there is one row, for the second against a first that scores zero.
        rows = model.classes_[-len(model.coef_) :]
        offsets[model.classes_] = 0
        weights[rows], offsets[rows] = model.coef_, model.intercept_
    return Classifier(weights, offsets, np.full(classes, np.inf, np.float32))
