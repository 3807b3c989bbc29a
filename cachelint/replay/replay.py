"""`cachelint replay`: policies side by side on the same traffic, under the same judge."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import polars as pl

from cachelint.common.garbage import rare_collections
from cachelint.judge.fit import ESTIMATED_BASES
from cachelint.judge.judge import CORRECT, UNSURE, WRONG, Judge, Judgement
from cachelint.judge.rates import Rate, rate_of
from cachelint.judge.settings import AuditSettings
from cachelint.log.source import Coverage, LogSource
from cachelint.models.models import Models
from cachelint.pipeline.policy import Policy
from cachelint.pipeline.policy_file import load_policy
from cachelint.replay.lookups import replayable, traffic_for
from cachelint.replay.saved_policy import as_replayed
from cachelint.replay.savings import Costs, Prices, Savings
from cachelint.replay.trial import Trial

DEFAULT_POLICIES = ("raw", "extract", "fingerprint", "exact")


@dataclass(frozen=True)
class PolicyRun:
    """One policy's run."""

    policy: Policy
    requests: pl.DataFrame
    """One row a request: `row`, `model`, `cache_hit`, `served` and, if it was, its verdict."""
    judgement: Judgement
    verifier_calls: int


@dataclass(frozen=True)
class Figures:
    requests: int
    rate: Rate
    agreement_with_log: float | None
    """`None` for a log with no cache."""
    correct_hits_lost: int
    """Requests that `raw` serves correctly and this policy does not."""
    unsure_hits_lost: int
    """Requests that `raw` serves, perhaps correctly, and this policy does not."""
    wrong_hits_removed: int
    savings: Savings
    change_is_estimate: bool = False
    """Only an estimate says that some of the hits removed were wrong, or those lost correct."""

    @property
    def saved_usd(self) -> float | None:
        return self.savings.usd

    @property
    def hit_rate(self) -> float:
        return self.rate.hits / self.requests

    @property
    def error_rate(self) -> float:
        return (self.rate.false_positive_rate or 0) * self.hit_rate


@dataclass(frozen=True)
class PolicyResult:
    policy: Policy
    overall: Figures
    by_model: dict[str | None, Figures]
    verifier_calls: int
    as_replayed: Policy
    """With the templates that the replay used."""

    @property
    def verifier_cost_usd(self) -> float:
        return round(self.verifier_calls * self.policy.verifier_cost, 6)


@dataclass(frozen=True)
class Replay:
    coverage: Coverage
    policies: list[PolicyResult]
    not_replayed: int
    """Requests with no body."""
    before_sample: int
    skipped_rules: tuple[str, ...] = ()


@rare_collections()
def replay(
    source: LogSource,
    policies: Sequence[Policy] = (),
    settings: AuditSettings | None = None,
    models: Models | None = None,
    sample: int | None = None,
    prices: Prices | None = None,
) -> Replay:
    policies = list(policies or map(load_policy, DEFAULT_POLICIES))
    judge = Judge(traffic_for(source, policies), settings or AuditSettings(), models or Models())
    return replay_traffic(judge, policies, sample, prices, estimate=True)


def replay_traffic(
    judge: Judge,
    policies: Sequence[Policy],
    sample: int | None = None,
    prices: Prices | None = None,
    estimate: bool = False,
) -> Replay:
    """`estimate` is as for a `Trial`."""
    costs = Costs(judge, prices)
    rows = replayable(judge.traffic, sample)
    runs = [serve(policy, judge, rows, estimate=estimate) for policy in policies]
    baseline = next((run for run in runs if run.policy.name == "raw"), None)
    baseline = baseline or serve(
        _raw_beside(policies[0]), judge, rows, ask_llm=False, estimate=estimate
    )
    coverage = judge.traffic.coverage
    results = []
    for run in runs:
        requests = run.requests.with_columns(
            raw_verdict=baseline.requests["verdict"], raw_basis=baseline.requests["basis"]
        )
        groups = requests.sort("model").partition_by("model", as_dict=True)
        results.append(
            PolicyResult(
                run.policy,
                _figures(requests, costs, coverage),
                {model: _figures(group, costs, coverage) for (model,), group in groups.items()},
                run.verifier_calls,
                as_replayed(run.policy, judge.traffic),
            )
        )
    with_bodies = len(replayable(judge.traffic))
    return Replay(
        coverage,
        results,
        not_replayed=coverage.requests - with_bodies,
        before_sample=with_bodies - len(rows),
        skipped_rules=tuple(baseline.judgement.skipped),
    )


def serve(
    policy: Policy,
    judge: Judge,
    rows: pl.DataFrame | None = None,
    ask_llm: bool = True,
    estimate: bool = False,
) -> PolicyRun:
    trial = Trial(policy, judge, rows, estimate=estimate)
    run = trial.run()
    judgement = independent_verdicts(policy, judge, run.pairs, ask_llm)
    requests = trial.rows.select(
        "row", "model", "cache_hit", served=pl.col("row").is_in(run.pairs["hit"].implode())
    )
    joined = requests.join(
        judgement.verdicts, left_on="row", right_on="hit", how="left", maintain_order="left"
    )
    return PolicyRun(policy, joined, judgement, run.verifier_calls)


def independent_verdicts(
    policy: Policy, judge: Judge, pairs: pl.DataFrame, ask_llm: bool = True
) -> Judgement:
    """No policy grades itself, so the model that it consults has no say here."""
    consults = any(each.check in ("verify", "adaptive") for each in policy.variants)
    own = policy.verifier if consults else None
    pairs = pairs.with_columns(for_model=own != "local")
    if own == "llm":
        judge = judge.with_labels(judge.labels.without_llm_verdicts())
    elif ask_llm:
        judge = judge.after_asking_llm(pairs)
    return judge.judge(pairs)


def _raw_beside(policy: Policy) -> Policy:
    """With its embedder and, unless that is some vendor's or only a floor, its threshold."""
    is_comparable = not (policy.stands_in_for or policy.check == "adaptive")
    raw = load_policy("raw", policy.embedder, policy.threshold if is_comparable else None)
    return replace(raw, embedder_url=policy.embedder_url)


def _figures(requests: pl.DataFrame, costs: Costs, coverage: Coverage) -> Figures:
    ours, raw = pl.col("verdict"), pl.col("raw_verdict")
    by_estimate = pl.col("raw_basis").is_in(ESTIMATED_BASES) & (raw != UNSURE)
    agreement = (pl.col("served") == pl.col("cache_hit")).mean()
    counts = requests.select(
        agreement_with_log=pl.lit(None) if coverage.uncached else agreement,
        correct_hits_lost=((raw == CORRECT) & ours.ne_missing(CORRECT)).sum(),
        unsure_hits_lost=((raw == UNSURE) & ~pl.col("served")).sum(),
        wrong_hits_removed=((raw == WRONG) & ours.ne_missing(WRONG)).sum(),
        change_is_estimate=(by_estimate & ours.ne_missing(raw)).any(),
    )
    hits = requests.filter("served").with_columns(hit="row")
    savings = costs.savings(requests["row"], hits)
    return Figures(len(requests), rate_of(hits), savings=savings, **counts.row(0, named=True))
