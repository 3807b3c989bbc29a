"""Fit the verifier's weights: python calibration/fit.py DATA_FOLDER"""

import json
import sys
from pathlib import Path

import numpy as np
from pair_sets import pair_sets
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler

from cachelint.models.models import Models
from cachelint.models.verifier import ENGLISH, MULTILINGUAL, WEIGHTS, Floats, Verifier, reader_for
from cachelint.render.progress import show_progress
from cachelint.text.passages import differing_passages

NETWORKS = 3
# The project's own pairs are the only ones written as cache traps, and their labels are cleanest.
OWN_WEIGHT = 2.0
ENGLISH_PAIRS_FOR_MULTILINGUAL = 600


def fit(features: Floats, wrong: list[bool], weights: list[float]) -> dict[str, object]:
    """The mean of a few small networks, folded with their scaling into one."""
    scaler = StandardScaler().fit(features)
    networks = [
        MLPClassifier(
            (8,), "tanh", solver="lbfgs", alpha=20, max_iter=2_000, random_state=seed
        ).fit(scaler.transform(features), wrong, sample_weight=np.array(weights))
        for seed in range(NETWORKS)
    ]
    hidden = np.hstack([each.coefs_[0] for each in networks]) / scaler.scale_[:, None]
    offsets = np.concatenate([each.intercepts_[0] for each in networks]) - scaler.mean_ @ hidden
    folded = {
        "hidden": hidden,
        "hidden_offsets": offsets,
        "output": np.concatenate([each.coefs_[1][:, 0] for each in networks]) / NETWORKS,
        "output_offset": np.mean([each.intercepts_[1][0] for each in networks]),
    }
    return {name: values.round(5).tolist() for name, values in folded.items()}


def main(data: Path) -> None:
    models = Models(progress=show_progress)
    examples: dict[object, list[tuple[tuple[str, str], bool, float]]] = {
        ENGLISH: [],
        MULTILINGUAL: [],
    }
    for name, rows, _ in pair_sets(data, models):
        for number, (first, second, same) in enumerate(rows.iter_rows()):
            if len(passages := differing_passages(first, second).pairs) == 1:
                example = passages[0], not same, OWN_WEIGHT if name.startswith("own") else 1.0
                examples[reader_for(passages[0])].append(example)
                if name == "own, English" and number < ENGLISH_PAIRS_FOR_MULTILINGUAL:
                    examples[MULTILINGUAL].append(example)
    fitted = {}
    for reader in (ENGLISH, MULTILINGUAL):
        pairs, wrong, weights = map(list, zip(*examples[reader], strict=True))
        fitted[reader.name] = fit(Verifier(models).features(pairs, reader), wrong, weights)
        print(f"{reader.name}: {len(pairs):,} pairs")
    WEIGHTS.write_text(json.dumps(fitted) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
