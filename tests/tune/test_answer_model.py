from pathlib import Path

import numpy as np
import pytest

from cachelint.errors import InputError
from cachelint.models.embedder import unit_rows
from cachelint.pipeline.classifier import Classifier
from cachelint.tune.answer_model import fit_answers


def opposite_corners(rng, size):
    """Each answer has two ways to be asked, on opposite sides, so no line separates them."""
    corners = rng.integers(4, size=size)
    centres = np.array([[1, 1], [1, -1], [-1, -1], [-1, 1]])
    vectors = np.hstack([centres[corners], np.zeros((size, 6))]) + rng.normal(0, 0.15, (size, 8))
    return unit_rows(vectors), corners % 2


def test_it_learns_what_no_line_can_and_survives_its_file():
    rng = np.random.default_rng(0)
    vectors, answers = opposite_corners(rng, 200)
    fitted = fit_answers(vectors, list(map(str, answers)))
    assert (fitted.careful.anchors >= fitted.classifier.anchors).all()
    Path("weights.npz").write_bytes(fitted.classifier.to_bytes())
    loaded = Classifier.load(Path("weights.npz"))
    vectors, answers = opposite_corners(rng, 200)
    assert (loaded.predict(vectors)[0] == answers).all()
    with pytest.raises(InputError, match="another embedder"):
        loaded.predict(vectors[:, :5])


def test_its_own_examples_are_scored_as_if_unseen():
    rng = np.random.default_rng(0)
    answers = rng.integers(4, size=200)
    fitted = fit_answers(unit_rows(rng.normal(size=(200, 64))), list(map(str, answers)))
    assert (fitted.answers == answers).mean() < 0.35


def test_weights_with_no_waves_are_a_linear_model():
    np.savez("old.npz", weights=np.eye(3), offsets=np.zeros(3), anchors=np.zeros(3))
    (answer,), (chance,) = Classifier.load(Path("old.npz")).predict(np.array([[0, 1.0, 0]]))
    assert (answer, chance) == (1, pytest.approx(np.e / (np.e + 2)))
