"""What each way of caching a workload would have done on the earlier part of a log."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import polars as pl

from cachelint.judge.judge import CORRECT, Judge
from cachelint.pipeline.classifier import Classifier
from cachelint.pipeline.policy import Policy
from cachelint.replay.cache import Cache, Shortcut
from cachelint.replay.lookups import numbered
from cachelint.replay.simulator import simulate
from cachelint.replay.trial import Trial
from cachelint.tune.answer_model import fit_answers

THRESHOLDS = (*(step / 100 for step in range(70, 100)), 0.995)
_CONFIDENCES = (
    0.5,
    0.6,
    0.7,
    0.75,
    0.8,
    0.84,
    0.87,
    0.9,
    0.92,
    0.94,
    0.96,
    0.97,
    0.98,
    0.99,
    0.995,
)
_VERIFY_FROM = 0.9
_FEWEST_LABELS = 30
# Past this, the constant text drowns the payload, and embedding it is slow for nothing.
_LONGEST_PROMPT_IN_PAYLOADS = 3


@dataclass(frozen=True, eq=False)
class Candidate:
    settings: Mapping[str, Any] = field(default_factory=dict)
    """How it differs from the fingerprint policy, as a policy file has it."""
    correct: int = 0
    doubtful: int = 0
    """Hits that are not known to be correct."""
    leaks: int = 0
    classifier: Classifier | None = None


class Search:
    def __init__(self, base: Policy, judge: Judge, rows: pl.DataFrame, may_verify: bool) -> None:
        """`rows` has `tuned_workload`, by the templates of `base`."""
        self._base, self._judge, self._rows, self._may_verify = base, judge, rows, may_verify
        self.found: defaultdict[str, list[Candidate]] = defaultdict(list)

    def run(self) -> dict[str, list[Candidate]]:
        """For each workload, the fingerprint first."""
        self._tally(self._rows, [{}], [Trial(self._base, self._judge, self._rows).run().pairs])
        keys = self._judge.labels.answer_keys.gather(self._rows["row"])
        rows = self._rows.with_columns(answer_key=keys)
        # Without labels, no hit that is not identical can be shown to be correct.
        labelled = rows.filter(
            pl.col("answer_key").count().over("tuned_workload") >= _FEWEST_LABELS
        )
        for _, group in labelled.sort("tuned_workload", maintain_order=True).group_by(
            "tuned_workload", maintain_order=True
        ):
            self._explore(group)
        return dict(self.found)

    def _explore(self, rows: pl.DataFrame) -> None:
        trial = self._sweep(rows, {"check": "none"}, THRESHOLDS)
        has_classifier = self._classify(trial)
        requests = self._judge.traffic.requests
        prompts = sum(len(requests[at].prompt_text) for at in rows["request"])
        payloads = sum(len(key.text) for key in trial.keys if key)
        if 1.1 * payloads < prompts < _LONGEST_PROMPT_IN_PAYLOADS * payloads:
            self._sweep(rows, {"check": "none", "embed": "prompt"}, THRESHOLDS)
        if self._may_verify and not has_classifier:
            self._sweep(rows, {"check": "verify"}, [_VERIFY_FROM])

    def _sweep(
        self, rows: pl.DataFrame, settings: dict[str, Any], thresholds: Sequence[float]
    ) -> Trial:
        trial = Trial(replace(self._base, **settings), self._judge, rows)
        each = [settings | {"threshold": threshold} for threshold in thresholds]
        self._tally(rows, each, [run.pairs for run in trial.sweep(thresholds)])
        return trial

    def _classify(self, trial: Trial) -> bool:
        vector_of = trial.lookups.vector_of
        examples = (
            pl.DataFrame({"vector": vector_of, "key": trial.rows["answer_key"]})
            .filter(pl.col("vector") >= 0)
            .drop_nulls()
            .unique("vector", keep="first", maintain_order=True)
        )
        if len(examples) < _FEWEST_LABELS:
            return False
        with self._judge.models.progress("Fitting a classifier", None):
            fitted = fit_answers(
                trial.lookups.vectors[examples["vector"]], examples["key"].to_list()
            )
        if fitted is None:
            return False
        answers, chances = fitted.classifier.predict(trial.lookups.vectors)
        answers[examples["vector"]], chances[examples["vector"]] = fitted.answers, fitted.chances
        places = np.flatnonzero(vector_of >= 0)
        repeats = numbered(key and (key.scope_key, key.fingerprint) for key in trial.keys)
        conduct = trial.conduct()
        conduct = replace(conduct, thresholds=np.maximum(conduct.thresholds, 1))
        caches = []
        for confidence in _CONFIDENCES:
            asked, filed = fitted.classifier.decided(answers, chances, confidence)
            by_answer = trial.by_answer(places, asked[vector_of[places]], filed[vector_of[places]])
            caches.append(
                Cache(replace(conduct, shortcuts=[Shortcut(repeats, repeats), by_answer]))
            )
        simulate(trial.lookups, caches)
        settings = [
            {"check": "none", "threshold": 1.0, "confidence": each} for each in _CONFIDENCES
        ]
        runs = [trial.pairs_of(cache.served_by) for cache in caches]
        self._tally(trial.rows, settings, runs, fitted.classifier)
        return True

    def _tally(
        self,
        rows: pl.DataFrame,
        settings: Sequence[Mapping[str, Any]],
        runs: Sequence[pl.DataFrame],
        classifier: Classifier | None = None,
    ) -> None:
        workloads = rows.select("tuned_workload", hit="row")
        is_correct = pl.col("verdict") == CORRECT
        for each, verdicts in zip(settings, self._judge.judge_all(runs, -1), strict=True):
            counts = (
                workloads.join(verdicts, on="hit", how="left")
                .group_by("tuned_workload")
                .agg(is_correct.sum(), doubtful=(~is_correct).sum(), leaks=pl.col("exposes").sum())
            )
            for workload, *figures in counts.iter_rows():
                self.found[workload].append(Candidate(each, *figures, classifier))  # type: ignore[call-arg]


def ladder(found: Mapping[str, list[Candidate]], budget: float) -> Iterator[dict[str, Candidate]]:
    """Choices for all workloads, ever bolder, as a doubtful hit costs fewer correct ones."""
    off = Candidate({"cache": False})
    allowed = {
        workload: [
            each
            for each in candidates
            if not each.leaks and each.doubtful <= budget * (each.correct + each.doubtful)
        ]
        or [off]
        for workload, candidates in found.items()
    }
    previous = None
    for price in (1e9, *np.geomspace(3 / max(budget, 1e-6), 1, 40)):
        # Any departure from the fingerprint counts as one error unseen, so that luck buys little.
        choice = {
            workload: max(
                candidates,
                key=lambda each: (
                    each.correct - price * (each.doubtful + bool(each.settings)),
                    each.settings.get("confidence", each.settings.get("threshold", 0)),
                ),
            )
            for workload, candidates in allowed.items()
        }
        if choice != previous:
            yield choice
        previous = choice
