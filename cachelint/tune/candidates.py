"""What each way of caching a workload would have done on a part of a log."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import polars as pl

from cachelint.judge.judge import CORRECT, Judge
from cachelint.log.traffic import Traffic
from cachelint.models.embedder import Vectors
from cachelint.pipeline.classifier import Classifier
from cachelint.pipeline.policy import Policy
from cachelint.replay.cache import Cache, Indices, Shortcut
from cachelint.replay.lookups import extractions_of, numbered
from cachelint.replay.simulator import simulate
from cachelint.replay.trial import Trial
from cachelint.tune.answer_model import MOST_EXAMPLES, fit_answers
from cachelint.tune.loosening import Loosening, best_loosening, loosest

THRESHOLDS = (*(step / 100 for step in range(70, 100)), 0.995)
# Even steps in log-odds, from 0.9 to 0.9999. Any lower, and a question on a new topic is served.
_CONFIDENCES = sorted({round(1 / (1 + math.exp(-step / 5)), 4) for step in range(11, 47)})
_SCREENING = (0.8, 0.9, 0.97, 1.0)
_FITTED = ("threshold", "confidence")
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
    careful_classifier: Classifier | None = None
    """To fall back on, if an entry that `classifier` filed spoils the test."""

    @property
    def fixed_settings(self) -> dict[str, Any]:
        """Its settings, without the number that is fitted."""
        return {name: value for name, value in self.settings.items() if name not in _FITTED}

    @property
    def is_off(self) -> bool:
        return "cache" in self.settings

    @property
    def caution(self) -> float:
        """The number that is fitted: the higher, the fewer hits."""
        return float(self.settings.get("confidence", self.settings.get("threshold", 1)))

    def is_within(self, budget: float) -> bool:
        return not self.leaks and self.doubtful <= budget * (self.correct + self.doubtful)


def with_workloads(rows: pl.DataFrame, traffic: Traffic, policy: Policy) -> pl.DataFrame:
    """With `tuned_workload`: each row's workload, by the templates of `policy`."""
    workloads = {at: each.workload for at, each in extractions_of(rows, traffic, policy).items()}
    return rows.with_columns(tuned_workload=pl.col("request").replace_strict(workloads))


def _net_hits(verdicts: pl.DataFrame, budget: float) -> float:
    """Above 0 where the hits keep the budget. A leak counts as a hundred errors."""
    correct = int((verdicts["verdict"] == CORRECT).sum())
    errors = len(verdicts) - correct + 100 * int(verdicts["exposes"].sum())
    return len(verdicts) - errors / max(budget, 1e-6)


class Search:
    def __init__(self, base: Policy, judge: Judge, rows: pl.DataFrame, start: int = 0) -> None:
        """All `rows` are replayed, and their hits count from the row numbered `start`."""
        self._base, self._judge, self._start = base, judge, start
        rows = with_workloads(rows, judge.traffic, base)
        self._rows = rows.with_columns(answer_key=judge.labels.answer_keys.gather(rows["row"]))
        self._found: defaultdict[str, list[Candidate]] = defaultdict(list)

    def run(self, budget: float, may_verify: bool) -> dict[str, list[Candidate]]:
        """For each workload the fingerprint, and then every other way."""
        self._try_fingerprint(self._rows, {})
        for rows in self._labelled().values():
            self._explore(rows, {}, may_verify)
            if loosened := self._loosened(rows, budget):
                self._try_fingerprint(rows, loosened)
                self._explore(rows, loosened, may_verify)
        return dict(self._found)

    def run_like(self, chosen: Mapping[str, Candidate], refit: bool) -> dict[str, list[Candidate]]:
        """For each workload the fingerprint, and then only the way that was chosen for it."""
        self._try_fingerprint(self._rows, {})
        for workload, rows in self._labelled().items():
            like = chosen.get(workload, Candidate())
            if like.classifier:
                trial = self._trial(rows, like.fixed_settings)
                if refit:
                    self._classify(
                        trial, like.fixed_settings, like.classifier is like.careful_classifier
                    )
                else:
                    predicted = like.classifier.predict(trial.lookups.vectors)
                    self._sweep_confidence(trial, like, *predicted)
            elif like.fixed_settings.get("check") == "verify":
                self._sweep(rows, like.fixed_settings, [_VERIFY_FROM])
            elif "threshold" in like.settings:
                self._sweep(rows, like.fixed_settings, THRESHOLDS)
            elif like.settings and not like.is_off:
                self._try_fingerprint(rows, like.fixed_settings)
        return dict(self._found)

    def _labelled(self) -> dict[str, pl.DataFrame]:
        """Without labels, no hit that is not identical can be shown to be correct."""
        groups = self._rows.partition_by("tuned_workload", as_dict=True)
        return {
            workload: rows
            for (workload,), rows in groups.items()
            if rows["answer_key"].count() >= _FEWEST_LABELS
        }

    def _loosened(self, rows: pl.DataFrame, budget: float) -> dict[str, Any]:
        """The settings that leave out of the key whatever the labels show not to matter."""
        limit = loosest(extractions_of(rows, self._judge.traffic, self._base).values())
        if not limit.settings:
            return {}

        def worth(loosening: Loosening) -> float:
            runs = self._trial(rows, {"check": "none", **loosening.settings}).sweep(_SCREENING)
            judged = self._judge.judge_all([run.pairs for run in runs], -1)
            return max(_net_hits(verdicts, budget) for verdicts in judged)

        return best_loosening(limit, worth).settings

    def _explore(self, rows: pl.DataFrame, loosened: dict[str, Any], may_verify: bool) -> None:
        fixed = {"check": "none", **loosened}
        trial = self._sweep(rows, fixed, THRESHOLDS)
        has_classifier = self._classify(trial, fixed)
        requests = self._judge.traffic.requests
        prompts = sum(len(requests[at].prompt_text) for at in rows["request"])
        payloads = sum(len(key.text) for key in trial.keys if key)
        has_short_template = 1.1 * payloads < prompts < _LONGEST_PROMPT_IN_PAYLOADS * payloads
        if has_short_template and not loosened:
            self._sweep(rows, {"check": "none", "embed": "prompt"}, THRESHOLDS)
        if may_verify and not has_classifier:
            self._sweep(rows, {"check": "verify", **loosened}, [_VERIFY_FROM])

    def _trial(self, rows: pl.DataFrame, fixed: dict[str, Any]) -> Trial:
        return Trial(replace(self._base, **fixed), self._judge, rows)

    def _try_fingerprint(self, rows: pl.DataFrame, fixed: dict[str, Any]) -> None:
        self._record(rows, [Candidate(fixed)], [self._trial(rows, fixed).run().pairs])

    def _sweep(
        self, rows: pl.DataFrame, fixed: dict[str, Any], thresholds: Sequence[float]
    ) -> Trial:
        trial = self._trial(rows, fixed)
        candidates = [Candidate(fixed | {"threshold": each}) for each in thresholds]
        self._record(rows, candidates, [run.pairs for run in trial.sweep(thresholds)])
        return trial

    def _classify(self, trial: Trial, fixed: dict[str, Any], is_careful: bool = False) -> bool:
        """False where the labels do not suit a classifier."""
        examples = (
            pl.DataFrame({"vector": trial.lookups.vector_of, "key": trial.rows["answer_key"]})
            .filter(pl.col("vector") >= 0)
            .drop_nulls()
            .unique("vector", keep="first", maintain_order=True)
            .tail(MOST_EXAMPLES)
        )
        if len(examples) < _FEWEST_LABELS:
            return False
        vectors = trial.lookups.vectors
        with self._judge.models.progress("Fitting a classifier", None):
            fitted = fit_answers(vectors[examples["vector"]], examples["key"].to_list())
        if fitted is None:
            return False
        classifier = fitted.careful if is_careful else fitted.classifier
        answers, chances = classifier.predict(vectors)
        # Each example is scored as a new request would be, by a fit that left it out.
        answers[examples["vector"]], chances[examples["vector"]] = fitted.answers, fitted.chances
        like = Candidate(fixed, classifier=classifier, careful_classifier=fitted.careful)
        self._sweep_confidence(trial, like, answers, chances)
        return True

    def _sweep_confidence(
        self, trial: Trial, like: Candidate, answers: Indices, chances: Vectors
    ) -> None:
        """`answers` and `chances` are the classifier's, for each of the trial's vectors."""
        assert like.classifier
        positions = np.flatnonzero(trial.lookups.vector_of >= 0)
        vector_of = trial.lookups.vector_of[positions]
        repeats = numbered(key and (key.scope_key, key.fingerprint) for key in trial.keys)
        setup = trial.setup()
        setup = replace(setup, thresholds=np.maximum(setup.thresholds, 1))
        candidates, caches = [], []
        for confidence in _CONFIDENCES:
            asked, filed = like.classifier.decided(answers, chances, confidence)
            by_answer = trial.by_answer(positions, asked[vector_of], filed[vector_of])
            shortcuts = [Shortcut(repeats, repeats), by_answer]
            caches.append(Cache(replace(setup, shortcuts=shortcuts)))
            settings = like.fixed_settings | {"threshold": 1.0, "confidence": confidence}
            candidates.append(replace(like, settings=settings))
        simulate(trial.lookups, caches)
        self._record(trial.rows, candidates, [trial.pairs_of(cache.served_by) for cache in caches])

    def _record(
        self, rows: pl.DataFrame, candidates: Sequence[Candidate], runs: Sequence[pl.DataFrame]
    ) -> None:
        workloads = rows.filter(pl.col("row") >= self._start).select("tuned_workload", hit="row")
        is_correct = pl.col("verdict") == CORRECT
        for candidate, verdicts in zip(candidates, self._judge.judge_all(runs, -1), strict=True):
            counts = (
                workloads.join(verdicts, on="hit", how="left")
                .group_by("tuned_workload")
                .agg(
                    correct=is_correct.sum(),
                    doubtful=(~is_correct).sum(),
                    leaks=pl.col("exposes").sum(),
                )
            )
            for row in counts.iter_rows(named=True):
                workload = row.pop("tuned_workload")
                self._found[workload].append(replace(candidate, **row))
