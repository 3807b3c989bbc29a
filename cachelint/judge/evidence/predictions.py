"""What answer a question would have got, by kernel ridge regression on a workload's misses."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, softmax

from cachelint.models.embedder import Vectors

Embed = Callable[[Sequence[str]], Vectors]
Floats = NDArray[np.float64]

# From agreement to log odds of a wrong hit. calibration/fit_answers.py fits these.
_SLOPE, _OFFSET = -8.0, 4.2
_KERNEL_SHARPNESS = 4
_RIDGE = 0.3
_SOFTMAX_SHARPNESS = 10
_ANSWER_CHARACTERS = 600
_TWIN_ABOVE = 0.5
_LEAST_SKILL = 0.3
_QUESTIONS_AT_ONCE = 2_000


class AnswerPredictor:
    """Answers are embedded and centred, so that what all of them say counts for nothing."""

    def __init__(
        self, questions: Sequence[str], fresh_answers: Sequence[str], embed: Embed
    ) -> None:
        self._embed = embed
        self._questions = embed(questions)
        answers = self._embed_answers(fresh_answers)
        self._centre = answers.mean(axis=0)
        self._answers = _unit(answers - self._centre)
        kernel = self._kernel(self._questions)
        kernel[np.diag_indices_from(kernel)] += _RIDGE
        inverse = np.linalg.inv(kernel)
        self._weights = inverse @ self._answers
        held_out = self._answers - self._weights / np.diag(inverse)[:, None]
        skill = np.median((_unit(held_out) * self._answers).sum(axis=1))
        self.is_skilled = bool(skill >= _LEAST_SKILL)
        """Left out in turn, the misses get predictions that resemble their real answers."""

    def compare(
        self, asked: Sequence[str], cached: Sequence[str], served: Sequence[str | None]
    ) -> tuple[Floats, NDArray[np.bool_]]:
        """For each hit its agreement, and whether other misses got an answer like the served one.

        Where they did not, the origin is the only evidence, and it would vouch for itself.
        """
        agreements, have_twins = [], []
        for start in range(0, len(asked), _QUESTIONS_AT_ONCE):
            batch = slice(start, start + _QUESTIONS_AT_ONCE)
            ours, theirs = self._predict(asked[batch]), self._predict(cached[batch])
            answers = self._served(served[batch], theirs)
            # Three views that fail in different places. Their mean beat each alone.
            views = [(ours, answers), (ours, theirs), (self._form(ours), self._form(answers))]
            agreements.append(np.mean([(one * other).sum(axis=1) for one, other in views], axis=0))
            have_twins.append((answers @ self._answers.T > _TWIN_ABOVE).sum(axis=1) > 1)
        return np.concatenate(agreements), np.concatenate(have_twins)

    def _predict(self, questions: Sequence[str]) -> Vectors:
        return _unit(self._kernel(self._embed(questions)) @ self._weights)

    def _served(self, texts: Sequence[str | None], predicted: Vectors) -> Vectors:
        """A replay may not know its origin's own answer. The prediction then stands in."""
        known = [at for at, text in enumerate(texts) if text is not None]
        answers = predicted.copy()
        if known:
            answers[known] = _unit(
                self._embed_answers([texts[at] or "" for at in known]) - self._centre
            )
        return answers

    def _form(self, answers: Vectors) -> Vectors:
        """The mean of the fresh answers most like each, which sheds its chance wording."""
        likeness = softmax(_SOFTMAX_SHARPNESS * answers @ self._answers.T, axis=1)
        return _unit(likeness @ self._answers)

    def _kernel(self, questions: Vectors) -> Vectors:
        return np.asarray(np.exp(_KERNEL_SHARPNESS * (questions @ self._questions.T - 1)))

    def _embed_answers(self, texts: Sequence[str]) -> Vectors:
        return self._embed([text[:_ANSWER_CHARACTERS] for text in texts])


def p_wrong_of(agreement: Floats) -> Floats:
    return np.asarray(expit(_SLOPE * agreement + _OFFSET))


def _unit(vectors: Vectors) -> Vectors:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-9))
