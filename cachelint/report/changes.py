"""The one change for an app, found by replaying candidates on that app's own requests."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any

import polars as pl

from cachelint.judge.judge import Judge
from cachelint.judge.rates import rate_of
from cachelint.pipeline.policy import Policy
from cachelint.pipeline.policy_file import load_policy
from cachelint.replay.lookups import extractions_of, replayable
from cachelint.replay.trial import Trial
from cachelint.report.hits import IS_ESTIMATE, IS_WRONG, Tally, tally_of
from cachelint.tune.loosening import loosest

_THRESHOLDS = (0.8, 0.85, 0.9, 0.95)
_PERSONAL_CAUSES = {"cross-user", "name-served", "personal-data-served"}
_SHORT_LIVED_CAUSES = {"time-sensitive", "non-answer-cached"}
_LOOSENING_SETTINGS = ("documents", "ignore_slots")
_SHORT_LIFE = timedelta(minutes=5)
_LEFT_ON_AN_ESTIMATE = 0.25
"""A change that rests on estimates may leave at most this share of the wrong hits."""


@dataclass(frozen=True)
class Change:
    """A built-in policy, and what `--threshold` and `--set` would make of it."""

    policy: str
    settings: dict[str, Any]
    threshold: float | None = None

    @property
    def serves_only_repeats(self) -> bool:
        return self.threshold is None and self.settings.keys().isdisjoint(_LOOSENING_SETTINGS)


@dataclass(frozen=True)
class MeasuredChange:
    change: Change
    requests: int
    is_of_the_latest: bool
    """Only the app's latest requests were replayed."""
    before: Tally
    """The logged hits among those requests."""
    after: Tally

    @property
    def loses_most_right_hits(self) -> bool:
        return self.after.right < self.before.right / 2


@dataclass(frozen=True)
class Changes:
    judge: Judge
    budget: float
    sample: int
    like: Policy
    """Its embedder is used where the judge's is not a local one."""

    def best_for(self, workload: str, hits: pl.DataFrame) -> MeasuredChange | None:
        """Of those that mend the app, the one that serves the most right answers."""
        traffic = self.judge.traffic
        requests = replayable(traffic)
        requests = requests.filter(traffic.workloads.gather(requests["row"]) == workload)
        rows = requests.tail(self.sample)
        before = tally_of(hits.filter(pl.col("hit").is_in(rows["row"].implode())))
        on_estimates = _matching_is_in_doubt(hits)
        guards = self._guards(set(hits.filter(IS_WRONG)["cause"]), rows)
        mending = [
            MeasuredChange(change, len(rows), len(rows) < len(requests), before, tally_of(verdicts))
            for change, verdicts in self._replays(rows, guards, on_estimates)
            if self._mends(change, verdicts, before, on_estimates)
        ]
        # Of two that serve the same, the first is the more careful.
        return max(mending, key=lambda each: each.after.right - each.after.wrong, default=None)

    def _mends(
        self, change: Change, verdicts: pl.DataFrame, before: Tally, on_estimates: bool
    ) -> bool:
        after = tally_of(verdicts)
        if after.wrong > after.kinds["mismatch"]:
            return False
        if after.surely_right == after.hits or (change.serves_only_repeats and not after.wrong):
            return True
        if after.wrong > _LEFT_ON_AN_ESTIMATE * before.wrong:
            return False
        if rate_of(verdicts).at_most <= self.budget:
            return True
        doubtful = after.wrong + after.unknown
        return on_estimates and not after.surely_wrong and doubtful <= self.budget * after.hits

    def _guards(self, causes: Collection[str], rows: pl.DataFrame) -> dict[str, Any]:
        """The settings against those causes that no way of matching requests can remove."""
        traffic, settings = self.judge.traffic, self.judge.settings
        guards: dict[str, Any] = {}
        if _PERSONAL_CAUSES.intersection(causes) and rows["user"].count():
            guards["scope"] = list(dict.fromkeys([*traffic.scope, "user"]))
        if any(traffic.answers[at].is_broken for at in rows["answer_number"].drop_nulls().unique()):
            guards["store_unfit"] = False
        if "no-cache-ignored" in causes:
            guards["honour_bypass"] = True
        if "source-changed" in causes:
            guards["invalidate"] = True
        lives = [_SHORT_LIFE] if _SHORT_LIVED_CAUSES.intersection(causes) else []
        if "past-max-age" in causes:
            limits = {name.lower(): age for name, age in settings.max_age.items()}
            for name in rows["content_class"].fill_null("").str.to_lowercase().unique():
                lives += filter(None, [limits.get(name, limits.get("default"))])
        if lives:
            guards["ttl"] = f"{max(1, int(min(lives).total_seconds()))}s"
        return guards

    def _replays(
        self, rows: pl.DataFrame, guards: dict[str, Any], on_estimates: bool
    ) -> Iterator[tuple[Change, pl.DataFrame]]:
        """Each candidate with the verdicts on its hits, the most careful first."""
        judge = self.judge
        has_labels = judge.labels.answer_keys.gather(rows["row"]).count() > 0
        # Without labels or estimates, nothing could speak for a hit that is not a repeat.
        may_loosen = has_labels or on_estimates
        for loosened in self._loosenings(rows) if may_loosen else [{}]:
            same_question = Change("fingerprint", guards | loosened)
            # It serves equal fingerprints and nothing else, so nothing needs to be embedded.
            policy = replace(self._policy(same_question), embed="nothing")
            yield same_question, judge.judge(Trial(policy, judge, rows).run().pairs).verdicts
            if may_loosen and judge.settings.use_model:
                similar = Change("extract", guards | loosened)
                runs = Trial(self._policy(similar), judge, rows).sweep(_THRESHOLDS)
                judged = judge.judge_all([run.pairs for run in runs], -1)
                for threshold, verdicts in reversed(list(zip(_THRESHOLDS, judged, strict=True))):
                    yield replace(similar, threshold=threshold), verdicts

    def _loosenings(self, rows: pl.DataFrame) -> list[dict[str, Any]]:
        """An app that retrieves documents seldom repeats their order, or its slots' values."""
        plain = load_policy("fingerprint")
        varying = loosest(extractions_of(rows, self.judge.traffic, plain).values())
        if varying.documents == "ordered":
            return [{}]
        slots = {"ignore_slots": sorted(varying.slots)} if varying.slots else {}
        found: list[dict[str, Any]] = [{}, {"documents": "set"}]
        if slots:
            found.append({"documents": "set", **slots})
        return [*found, {"documents": "ignore", **slots}]

    def _policy(self, change: Change) -> Policy:
        local = self.judge.settings.embedder
        policy = load_policy(change.policy, local or self.like.embedder, settings=change.settings)
        return policy if local else replace(policy, embedder_url=self.like.embedder_url)


def _matching_is_in_doubt(hits: pl.DataFrame) -> bool:
    """Where it is certain that an app's matching fails, only a proven change will do."""
    mismatches = hits.filter(kind="mismatch")
    return len(mismatches.filter(~IS_ESTIMATE)) <= len(mismatches) / 2
