"""One policy on one log: from its settings to what its cache does with each request."""

import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from cachelint.errors import InputError
from cachelint.judge.judge import Judge
from cachelint.judge.pairing import replayed_pairs
from cachelint.judge.settings import read_events
from cachelint.pipeline.checks import Checks
from cachelint.pipeline.classifier import NO_ANSWER
from cachelint.pipeline.functions import FunctionError
from cachelint.pipeline.keys import CacheKey
from cachelint.pipeline.policy import Policy
from cachelint.replay.adaptive import Adaptive
from cachelint.replay.cache import MISS, Cache, CacheSetup, Decision, Floats, Indices, Shortcut
from cachelint.replay.lookups import cache_keys, failed_on, lookups_for, numbered, replayable
from cachelint.replay.simulator import simulate


@dataclass(frozen=True)
class Run:
    pairs: pl.DataFrame
    """Its hits, as the judge takes them."""
    verifier_calls: int


class Trial:
    """`apart` names a column that keeps rows with different values from ever meeting.

    `estimate` allows vectors in bfloat16, which changes no decision. It pays for a single run:
    a sweep would recheck nearly all of them.
    """

    def __init__(
        self,
        policy: Policy,
        judge: Judge,
        rows: pl.DataFrame | None = None,
        apart: str = "",
        estimate: bool = False,
    ) -> None:
        self.policy = policy
        self.rows = replayable(judge.traffic) if rows is None else rows
        self.keys = cache_keys(policy, judge.traffic, self.rows)
        if apart:
            self.keys = [
                key and key._replace(scope_key=f"{value} {key.scope_key}")
                for key, value in zip(self.keys, self.rows[apart], strict=True)
            ]
        # These two use a vector or a similarity itself, and not only which side of a line it is on.
        needs_float32 = any(each.classifier or each.check == "adaptive" for each in policy.variants)
        self.lookups = lookups_for(
            policy, self.keys, self.rows, judge.models, estimate and not needs_float32
        )
        self._judge = judge
        self._variants = [key and policy.for_workload(key.workload) for key in self.keys]

    def run(self) -> Run:
        return self.sweep([None])[0]

    def sweep(self, thresholds: Sequence[float | None]) -> list[Run]:
        """`None` is the policy's own."""
        setup = self.setup()
        checks = [Checks(self.policy, self._judge.models, self._judge.llm) for _ in thresholds]
        looked_up = np.isfinite(setup.thresholds)
        caches = []
        for threshold, check in zip(thresholds, checks, strict=True):
            own = self._with_check(setup, check)
            if threshold is not None:
                own = replace(own, thresholds=np.where(looked_up, threshold, np.inf))
            caches.append(Cache(own))
        with redirect_stdout(sys.stderr):
            simulate(self.lookups, caches, self._judge.models.progress)
        return [
            Run(self.pairs_of(cache.served_by), check.verifier_calls)
            for cache, check in zip(caches, checks, strict=True)
        ]

    def nearest_earlier(self) -> tuple[pl.DataFrame, Floats]:
        """Each request with the most similar one before it, however far, and their similarity."""
        entries, similarities = np.full(len(self.keys), MISS), np.zeros(len(self.keys))

        def note(position: int, entry: int, similarity: float) -> Decision:
            entries[position], similarities[position] = entry, similarity
            is_repeat = self.lookups.vector_of[position] == self.lookups.vector_of[entry]
            return Decision.PASS if is_repeat else Decision.STORE

        looked_up = np.array([key is not None for key in self.keys])
        any_similarity = np.where(looked_up, -1, np.inf)
        simulate(self.lookups, [Cache(CacheSetup(any_similarity, looked_up, check=note))])
        return self.pairs_of(entries), similarities[entries != MISS]

    def pairs_of(self, entries: Indices) -> pl.DataFrame:
        numbers, served = self.rows["row"].to_numpy(), entries != MISS
        return replayed_pairs(self._judge.traffic, numbers[served], numbers[entries[served]])

    def setup(self) -> CacheSetup:
        """Without the check, which keeps a state and so belongs to one run."""
        policy = self.policy
        thresholds = np.array([each.threshold if each else np.inf for each in self._variants])
        storable = np.isfinite(thresholds)
        if not policy.store_unfit:
            broken = pl.Series(
                [each.is_broken for each in self._judge.traffic.answers], dtype=pl.Boolean
            )
            # A logged hit's answer was never its own.
            own = (
                broken.gather(self.rows["answer_number"]).fill_null(False) & ~self.rows["cache_hit"]
            )
            storable &= ~own.to_numpy()
        storable &= ~self._ruled_out_by_own_key()
        setup = CacheSetup(
            thresholds,
            storable,
            self._shortcuts(),
            hit_refreshes_ttl=policy.hit_refreshes_ttl,
            capacity=policy.capacity,
            evicts_least_used=policy.eviction == "lru",
            evict_at_once=policy.evict_at_once,
        )
        invalidates = policy.invalidate and self._judge.settings.changes is not None
        if not (invalidates or any(each.ttl for each in policy.variants)):
            return setup
        if self.rows["timestamp"].null_count() == len(self.rows):
            raise InputError(
                f"{policy.name} lets entries expire, which needs the column timestamp."
            )
        ttls = [
            each.ttl.total_seconds() if each and each.ttl else np.inf for each in self._variants
        ]
        return replace(
            setup,
            times=_seconds(self.rows["timestamp"].fill_null(strategy="backward")),
            ttls=np.array(ttls),
            invalid_at=self._next_changes() if invalidates else np.full(len(ttls), np.inf),
        )

    def _ruled_out_by_own_key(self) -> NDArray[np.bool_]:
        """Answers that must not be stored. A logged hit's answer was never its own."""
        answers = self._judge.traffic.answers
        own_answers = self.rows.select(
            pl.when(~pl.col("cache_hit")).then("answer_number")
        ).to_series()
        ruled_out = np.zeros(len(self.keys), np.bool_)
        for position, (key, answer_number) in enumerate(zip(self.keys, own_answers, strict=True)):
            if key and key.checks_answers and answer_number is not None:
                ruled_out[position] = key.rules_out(answers[answer_number])
        return ruled_out

    def _shortcuts(self) -> list[Shortcut]:
        shortcuts = []
        if any(each.serves_repeats_at_once for each in self.policy.variants):
            repeats = numbered(map(_repeat_key, self.keys, self._variants))
            shortcuts.append(Shortcut(repeats, repeats))
        for policy in self.policy.variants:
            if policy.classifier:
                is_ours = np.array([each is policy for each in self._variants])
                positions = np.flatnonzero(is_ours & (self.lookups.vector_of >= 0))
                if len(positions):
                    vectors = self.lookups.vectors[self.lookups.vector_of[positions]]
                    answers = policy.classifier.answers(vectors, policy.confidence)
                    shortcuts.append(self.by_answer(positions, *answers))
        return shortcuts

    def by_answer(self, positions: Indices, asked: Indices, filed: Indices) -> Shortcut:
        """A classifier's answers for some of the requests, kept within their partitions."""
        keys = np.full((2, len(self.keys)), MISS)
        for side, answers in enumerate((asked, filed)):
            # One number for the two: the partition in the high bits, and the answer below.
            within = (self.lookups.partitions[positions] << 24) + answers
            keys[side, positions] = np.where(answers == NO_ANSWER, MISS, within)
        return Shortcut(*keys)

    def _with_check(self, setup: CacheSetup, checks: Checks) -> CacheSetup:
        if not any(
            each.check in ("settings", "verify", "adaptive") for each in self.policy.variants
        ):
            return setup
        answer_keys = self._judge.labels.answer_keys.gather(self.rows["row"]).to_list()

        def would_be_right(position: int, entry: int) -> bool:
            if None not in (answer_keys[position], answer_keys[entry]):
                return bool(answer_keys[position] == answer_keys[entry])
            key, other = self.keys[position], self.keys[entry]
            return bool(
                key and other and self._judge.settings.use_model and checks.verified(key, other)
            )

        adaptive = Adaptive(self.policy.error_budget, would_be_right)

        def check(position: int, entry: int, similarity: float) -> Decision:
            key, other, policy = self.keys[position], self.keys[entry], self._variants[position]
            assert key and other and policy
            try:
                if policy.check == "adaptive":
                    return adaptive.decide(position, entry, similarity)
                return Decision.SERVE if checks.passes(key, other) else Decision.STORE
            except FunctionError as error:
                raise failed_on(self.rows["request_id"][position], error) from error

        return replace(setup, check=check)

    def _next_changes(self) -> Floats:
        """For each request, the last instant before one of its sources changes."""
        assert self._judge.settings.changes
        changes = read_events(self._judge.settings.changes, "source_id").sort("time")
        sources = self.rows.select("timestamp", source_id="source_ids").with_row_index("position")
        following = (
            sources.explode("source_id")
            .drop_nulls()
            .join_asof(
                changes,
                left_on="timestamp",
                right_on="time",
                by="source_id",
                strategy="forward",
                allow_exact_matches=False,
                check_sortedness=False,
            )
            .drop_nulls("time")
        )
        instants = np.full(len(self.rows), np.inf)
        np.minimum.at(
            instants, following["position"].to_numpy(), _seconds(following["time"]) - 1e-6
        )
        return instants


def _repeat_key(key: CacheKey | None, policy: Policy | None) -> tuple[str, int] | None:
    if key and policy and policy.serves_repeats_at_once:
        return key.scope_key, key.fingerprint
    return None


def _seconds(times: pl.Series) -> Floats:
    return np.asarray(times.dt.epoch("us").to_numpy() / 1e6)
