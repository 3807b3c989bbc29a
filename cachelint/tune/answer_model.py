"""Fit the classifier from embedding to answer.

It is the sum of two models that err in different places: a logistic regression on the vector,
and a ridge regression on random waves of it, which can bend around a neighbouring answer. An
exact kernel would do a little better, but its file would hold the vectors of real requests.
"""

import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_solve, cholesky, solve_triangular
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold

from cachelint.models.embedder import Vectors
from cachelint.pipeline.classifier import Classifier, best_against_runner_up, with_waves
from cachelint.replay.cache import Indices

MOST_EXAMPLES = 20_000
_FEWEST_EXAMPLES = 5
_MOST_ANSWERS = 1_000
_FOLDS = 5
# Unit vectors are short, so they need weak regularisation to reach any confidence.
_INVERSE_PENALTY = 100
_NEVER = -1e4

_WAVES = 2_048
_WAVE_STEEPNESS = 2**0.5
_RIDGE = 0.2
# Together these put the sum on the scale of log-odds, with about half from each model.
_RIDGE_WEIGHT, _LOGISTIC_WEIGHT = 7.0, 0.47

# How sure a request must be to write an entry, as quantiles of its class and of all requests.
_USUAL_ANCHORS, _CAREFUL_ANCHORS = (0.6, 0.5), (0.8, 0.7)
# Where nearly all requests are this sure, a quantile would shut out whole classes for nothing.
_SURE_ENOUGH = 0.9995
_FEWEST_ANCHORS = 2


class Fitted(NamedTuple):
    classifier: Classifier
    careful: Classifier
    """The same, but fewer requests may write an entry."""
    answers: Indices
    """For each example, from a model that had not seen it."""
    chances: Vectors


class _Linear(NamedTuple):
    weights: Vectors
    offsets: Vectors
    unseen_scores: Vectors
    """Each example's scores, by a fit that left it out."""


def fit_answers(vectors: Vectors, keys: Sequence[str]) -> Fitted | None:
    """One example a distinct text. `None` unless most of them share their answer with others."""
    common = [
        key for key, count in Counter(keys).most_common(_MOST_ANSWERS) if count >= _FEWEST_EXAMPLES
    ]
    number = {key: at for at, key in enumerate(sorted(common))}
    # Rare answers are one more class, which is never served.
    rare = len(number)
    targets = np.array([number.get(key, rare) for key in keys])
    if len(number) < 2 or (targets != rare).mean() < 0.5:
        return None

    size = vectors.shape[1]
    signs = np.random.default_rng(0).choice([-1, 1], (size, _WAVES))
    waves = (_WAVE_STEEPNESS * signs).astype(np.float32)
    ridge = _ridge(with_waves(vectors, waves), targets, rare + 1)
    logistic = _logistic(vectors, targets, rare + 1)
    weights = _RIDGE_WEIGHT * ridge.weights
    weights[:, :size] += _LOGISTIC_WEIGHT * logistic.weights
    answers, chances = best_against_runner_up(
        _RIDGE_WEIGHT * ridge.unseen_scores + _LOGISTIC_WEIGHT * logistic.unseen_scores
    )

    usual, careful = (
        _anchors(answers, chances, targets, rare, *quantiles)
        for quantiles in (_USUAL_ANCHORS, _CAREFUL_ANCHORS)
    )
    classifier = Classifier(weights, _LOGISTIC_WEIGHT * logistic.offsets, usual, waves)
    return Fitted(classifier, replace(classifier, anchors=careful), answers, chances)


def _anchors(
    answers: Indices, chances: Vectors, targets: Indices, rare: int, of_class: float, of_all: float
) -> Vectors:
    """For each class, how sure a request must be to write the entry that all the others get.

    It is surer than any error has been. Where too few were, no entry can stand for the class.
    """
    anchors = np.full(rare + 1, np.inf, np.float32)
    floor = min(float(np.quantile(chances, of_all)), _SURE_ENOUGH)
    for answer in np.unique(answers[answers != rare]):
        ours = chances[answers == answer]
        surest_error = chances[(answers == answer) & (targets != answer)].max(initial=0)
        lowest = max(float(np.quantile(ours, of_class)), floor)
        trusted = ours[(ours >= lowest) & (ours > surest_error)]
        if len(trusted) >= _FEWEST_ANCHORS:
            anchors[answer] = trusted.min()
    return anchors


def _ridge(features: Vectors, targets: Indices, classes: int) -> _Linear:
    """Leaving one example out has a closed form, so one fit gives every unseen score."""
    wanted = np.eye(classes, dtype=np.float32)[targets]
    gram = features.T @ features
    gram[np.diag_indices_from(gram)] += _RIDGE
    root = cholesky(gram, lower=True, overwrite_a=True)
    weights = cho_solve((root, True), features.T @ wanted)
    whitened = solve_triangular(root, features.T, lower=True)
    leverage = np.einsum("ij,ij->j", whitened, whitened)[:, None]
    unseen = (features @ weights - leverage * wanted) / (1 - leverage)
    return _Linear(weights.T, np.zeros(classes, np.float32), unseen)


def _logistic(vectors: Vectors, targets: Indices, classes: int) -> _Linear:
    unseen = np.zeros((len(vectors), classes), np.float32)
    for fitting, left_out in KFold(_FOLDS, shuffle=True, random_state=0).split(vectors):
        weights, offsets = _fit_logistic(vectors[fitting], targets[fitting], classes)
        unseen[left_out] = vectors[left_out] @ weights.T + offsets
    return _Linear(*_fit_logistic(vectors, targets, classes), unseen)


def _fit_logistic(vectors: Vectors, targets: Indices, classes: int) -> tuple[Vectors, Vectors]:
    weights = np.zeros((classes, vectors.shape[1]), np.float32)
    offsets = np.full(classes, _NEVER, np.float32)
    if len(set(targets)) > 1:
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            model = LogisticRegression(C=_INVERSE_PENALTY, max_iter=300).fit(vectors, targets)
        # With two classes there is one row, for the second against a first that scores zero.
        rows = model.classes_[-len(model.coef_) :]
        offsets[model.classes_] = 0
        weights[rows], offsets[rows] = model.coef_, model.intercept_
    return weights, offsets
