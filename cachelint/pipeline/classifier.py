"""A model from a request's embedding to the answer that it needs."""

import io
import zipfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from cachelint.errors import InputError, first_line
from cachelint.models.embedder import Vectors

NO_ANSWER = -1
_BLOCK = 2_048


def with_waves(vectors: Vectors, waves: Vectors) -> Vectors:
    """Each vector, and then its random Fourier features, on which a linear model can curve."""
    phases = vectors @ waves
    scale = np.float32(waves.shape[1] ** -0.5)
    return np.hstack([vectors, np.cos(phases) * scale, np.sin(phases) * scale])


def best_against_runner_up(scores: Vectors) -> tuple[NDArray[np.int64], Vectors]:
    """The best answer, and its chance against the next best, which is what errors turn on."""
    second, first = np.partition(scores, -2, axis=1)[:, -2:].T
    return scores.argmax(axis=1), 1 / (1 + np.exp(second - first))


@dataclass(frozen=True, eq=False)
class Classifier:
    weights: Vectors
    """One row an answer. Answers are numbered, not named, so that no text is kept."""
    offsets: Vectors
    anchors: Vectors
    """For each answer, the confidence that a request needs to write the entry for all others."""
    waves: Vectors | None = None
    """Random directions, which owe nothing to the log. Without them the model is linear."""

    def predict(self, vectors: Vectors) -> tuple[NDArray[np.int64], Vectors]:
        """The likeliest answer of each request, and its chance."""
        size = self.weights.shape[1] if self.waves is None else len(self.waves)
        if vectors.shape[1] != size:
            raise InputError(
                "The policy's classifier was fitted on another embedder. Use that one."
            )
        if self.waves is not None:
            blocks = np.array_split(vectors, len(vectors) // _BLOCK + 1)
            by_block = [with_waves(block, self.waves) @ self.weights.T for block in blocks]
            return best_against_runner_up(np.vstack(by_block) + self.offsets)
        scores = vectors @ self.weights.T + self.offsets
        chances = 1 / np.exp(scores - scores.max(axis=1, keepdims=True)).sum(axis=1)
        return scores.argmax(axis=1), chances

    def answers(
        self, vectors: Vectors, confidence: float
    ) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """The answer that each request may be served, and the one that its own may be filed as."""
        return self.decided(*self.predict(vectors), confidence)

    def decided(
        self, answers: NDArray[np.int64], chances: Vectors, confidence: float
    ) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        asked = np.where(chances >= confidence, answers, NO_ANSWER)
        # One entry serves a whole class, so a doubtful request must never write it.
        return asked, np.where(chances >= self.anchors[answers], asked, NO_ANSWER)

    def to_bytes(self) -> bytes:
        content = io.BytesIO()
        arrays = {name: array for name, array in vars(self).items() if array is not None}
        np.savez_compressed(content, **arrays)
        return content.getvalue()

    @classmethod
    def load(cls, path: Path) -> "Classifier":
        try:
            with np.load(path, allow_pickle=False) as arrays:
                return cls(
                    arrays["weights"], arrays["offsets"], arrays["anchors"], arrays.get("waves")
                )
        except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
            raise InputError(
                f"Cannot read the classifier {path}: {first_line(error)}. "
                "Keep the file that tune wrote beside the policy."
            ) from error
