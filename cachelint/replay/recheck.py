"""Replay with vectors in bfloat16, and still decide as float32 would.

The simulator asks for float32 wherever a similarity is within its error of a threshold or a tie.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from cachelint.models.embedder import Embedder, Vectors
from cachelint.models.models import Models
from cachelint.models.number_format import NumberFormat
from cachelint.replay.cache import Indices

_FEWEST_WORTH_ESTIMATING = 200
_TEXTS_TO_MEASURE_THE_ERROR = 32
_LEAST_SINE = 0.2
# A sample is likely to miss them. docs/performance.md has the measurements.
_ROOM_FOR_STRAYS = 3


@dataclass(frozen=True)
class Recheck:
    vector_error: float
    """How far an estimate may lie from its float32 vector, as measured on a sample."""
    exact: Callable[[Indices], Vectors]
    """The float32 vectors for these rows of the estimates."""
    is_first_run: bool = False
    """Some estimates were not in the store, so their float32 vectors will not be either."""

    def margin(self, similarity: float) -> float:
        """How far a similarity of about this size may be off.

        Only the part of a vector's error that points at the other vector counts. That part is
        small among hundreds of dimensions, and shrinks with the angle between the two.
        """
        sine = math.sqrt(max(0.0, 1 - max(0.0, similarity) ** 2))
        return self.vector_error * max(sine, _LEAST_SINE)


def estimated_vectors(
    texts: Sequence[str], embedder: Embedder, models: Models
) -> tuple[Vectors, Recheck | None]:
    """With no `Recheck`, the vectors are all float32."""
    if embedder.estimates_in is NumberFormat.FLOAT32:
        return embedder.embed(texts), None
    estimated = set(embedder.stored(texts, embedder.estimates_in))
    unestimated = [text for text in texts if text not in estimated]
    in_float32_alone = set(embedder.stored(unestimated, NumberFormat.FLOAT32))
    rows = np.flatnonzero([text not in in_float32_alone for text in texts])
    if len(rows) < _FEWEST_WORTH_ESTIMATING:
        return embedder.embed(texts), None
    known: dict[int, Vectors] = {}

    def exact(wanted: Indices) -> Vectors:
        if new := sorted(set(wanted.tolist()) - known.keys()):
            with models.quiet():
                known.update(zip(new, embedder.embed([texts[row] for row in new]), strict=True))
        return np.array([known[row] for row in wanted.tolist()])

    estimates = embedder.estimate([texts[row] for row in rows.tolist()])
    vectors = np.empty((len(texts), estimates.shape[1]), np.float32)
    vectors[rows] = estimates
    others = np.setdiff1d(np.arange(len(texts)), rows)
    if len(others):
        vectors[others] = exact(others)
    sample = rows[np.linspace(0, len(rows) - 1, _TEXTS_TO_MEASURE_THE_ERROR, dtype=int)]
    error = np.linalg.norm(vectors[sample] - exact(sample), axis=1).max()
    if embedder.has_stray_estimates:
        error *= _ROOM_FOR_STRAYS
    return vectors, Recheck(float(error), exact, is_first_run=len(rows) > len(estimated))
