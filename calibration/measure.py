"""Print the table of docs/numbers.md: python calibration/measure.py DATA_FOLDER"""

import sys
from pathlib import Path

import numpy as np
from pair_sets import pair_sets
from sklearn.metrics import roc_auc_score

from cachelint.models.models import Models
from cachelint.models.verifier import CORRECT_BELOW, WRONG_ABOVE, Floats, Verifier
from cachelint.pipeline.policy import DEFAULT_EMBEDDER
from cachelint.render.progress import show_progress
from cachelint.text.passages import differing_passages


def calibration_error(p_wrong: Floats, wrong: Floats) -> float:
    """The mean gap between predicted and observed shares, over ten bins of equal width."""
    bins = np.minimum(p_wrong * 10, 9).astype(int)
    return float(np.abs(np.bincount(bins, p_wrong - wrong)).sum() / len(wrong))


def main(data: Path) -> None:
    models = Models(progress=show_progress)
    print(
        "| pairs | rows | cosine AUC | judge AUC | calibration error | unsure "
        "| wrong called correct | correct called wrong |\n|:--" + "|--:" * 7 + "|"
    )
    for name, _, rows in pair_sets(data, models):
        first, second = rows["a"].to_list(), rows["b"].to_list()
        wrong = ~rows["same"].to_numpy()
        if wrong.all():
            continue
        embed = models.embedder(DEFAULT_EMBEDDER).embed
        cosine = (embed(first) * embed(second)).sum(axis=1)
        passages = list(map(differing_passages, first, second))
        p_wrong = np.array(Verifier(models).p_wrong(passages))
        says_wrong, says_correct = p_wrong >= WRONG_ABOVE, p_wrong <= CORRECT_BELOW
        print(
            f"| {name} | {len(rows)} | {roc_auc_score(wrong, -cosine):.2f} "
            f"| {roc_auc_score(wrong, p_wrong):.2f} | {calibration_error(p_wrong, wrong):.2f} "
            f"| {1 - (says_wrong | says_correct).mean():.0%} "
            f"| {says_correct[wrong].mean():.1%} | {says_wrong[~wrong].mean():.1%} |"
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
