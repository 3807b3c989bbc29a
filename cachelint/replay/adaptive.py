"""A threshold for each entry, learned under an error budget.

After the vCache method of Schroeder et al. (UC Berkeley).
"""

from collections import defaultdict
from collections.abc import Callable

import numpy as np
from scipy.special import expit, log_expit, ndtri

from cachelint.replay.cache import Decision, Floats

_FEWEST_PAIRS = 6
_SEED = 0
# P(right | s) = sigmoid(steepness * (s - threshold)), fitted on a grid: pairs that one
# threshold separates perfectly then still leave a finite doubt.
_THRESHOLDS = np.linspace(0, 1.1, 111)[None, :]
_STEEPNESS = np.array([5.0, 10, 20, 40, 80])[:, None]
_DOUBTS = np.linspace(0.005, 0.5, 100)
_MARGINS = ndtri(1 - _DOUBTS)


class _Entry:
    def __init__(self) -> None:
        self.pairs = 0
        self._log_likelihood: Floats = np.zeros((_STEEPNESS.size, _THRESHOLDS.size))
        self.observe(0, False)
        self.observe(1, True)

    def observe(self, similarity: float, is_right: bool) -> None:
        odds = _STEEPNESS * (similarity - _THRESHOLDS)
        self._log_likelihood += log_expit(odds if is_right else -odds)
        self.pairs += 1

    def chance_right(self, similarity: float) -> float:
        """The best bound that holds even if the threshold is higher than it looks."""
        posterior = np.exp(self._log_likelihood - self._log_likelihood.max())
        posterior /= posterior.sum()
        threshold, steepness = (posterior * _THRESHOLDS).sum(), (posterior * _STEEPNESS).sum()
        spread = np.sqrt((posterior * (_THRESHOLDS - threshold) ** 2).sum())
        pessimistic = threshold + _MARGINS * spread
        return float(((1 - _DOUBTS) * expit(steepness * (similarity - pessimistic))).max())


class Adaptive:
    def __init__(self, budget: float, would_be_right: Callable[[int, int], bool]) -> None:
        """`would_be_right` is asked only about the requests that are explored."""
        self._budget = budget
        self._would_be_right = would_be_right
        self._entries: defaultdict[int, _Entry] = defaultdict(_Entry)
        self._random = np.random.default_rng(_SEED)

    def decide(self, position: int, nearest: int, similarity: float) -> Decision:
        entry = self._entries[nearest]
        if entry.pairs >= _FEWEST_PAIRS:
            chance_to_explore = 1 - self._budget / (1 - entry.chance_right(similarity))
            if self._random.random() >= chance_to_explore:
                return Decision.SERVE
        is_right = self._would_be_right(position, nearest)
        entry.observe(similarity, is_right)
        return Decision.PASS if is_right else Decision.STORE
