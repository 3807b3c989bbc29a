"""A linear model from a request's embedding to the answer that it needs."""

import io
import zipfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from cachelint.errors import InputError, first_line
from cachelint.models.embedder import Vectors

NO_ANSWER = -1


@dataclass(frozen=True, eq=False)
class Classifier:
    weights: Vectors
    """One row an answer. Answers are numbered, not named, so that no text is kept."""
    offsets: Vectors
    anchors: Vectors
    """For each answer, the confidence that a request needs to write the entry for all others."""

    def predict(self, vectors: Vectors) -> tuple[NDArray[np.int64], Vectors]:
        """The likeliest answer of each request, and its chance."""
        if vectors.shape[1] != self.weights.shape[1]:
            raise InputError(
                "The policy's classifier was fitted on another embedder. Use that one."
            )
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
        np.savez(content, weights=self.weights, offsets=self.offsets, anchors=self.anchors)
        return content.getvalue()

    @classmethod
    def load(cls, path: Path) -> "Classifier":
        try:
            with np.load(path, allow_pickle=False) as arrays:
                return cls(arrays["weights"], arrays["offsets"], arrays["anchors"])
        except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
            raise InputError(
                f"Cannot read the classifier {path}: {first_line(error)}. "
                "Keep the file that tune wrote beside the policy."
            ) from error
