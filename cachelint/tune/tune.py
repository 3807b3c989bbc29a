"""`cachelint tune`: the policy with the most correct hits that the gate accepts."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime

import polars as pl

from cachelint.errors import InputError, NoEvidenceError
from cachelint.gate.check import Check, Outcome, worst
from cachelint.judge.judge import Judge
from cachelint.judge.rates import Rate, rate_of, rates_by
from cachelint.judge.settings import AuditSettings
from cachelint.labels.answer_keys import keys_from_fresh_answers
from cachelint.log.source import Coverage, LogSource
from cachelint.log.traffic import Traffic
from cachelint.models.models import Models
from cachelint.pipeline.policy import Policy
from cachelint.pipeline.policy_file import load_policy
from cachelint.replay.lookups import replayable, traffic_for
from cachelint.replay.replay import serve
from cachelint.replay.saved_policy import as_replayed
from cachelint.replay.savings import Costs, Prices, Savings
from cachelint.tune.candidates import Candidate, Search, with_workloads
from cachelint.tune.gateway_advice import GatewayAdvice, advise
from cachelint.tune.proposal import Proposal, propose
from cachelint.tune.refit import refit
from cachelint.tune.selection import select


@dataclass(frozen=True)
class TunedWorkload:
    workload: str
    name: str
    candidate: Candidate
    requests: int
    """Of the later part, like `rate`."""
    rate: Rate | None
    is_cut_in_log: bool
    """It is not served because the log lacks part of its requests, and so shows nothing of them."""


@dataclass(frozen=True)
class Tuning:
    coverage: Coverage
    budget: float
    policy: Policy
    """The one to deploy. Every figure is of its test, before it was refitted."""
    choices: list[TunedWorkload]
    fitted_on: int
    tested_on: int
    tested_since: datetime | None
    rate: Rate
    fingerprint_rate: Rate
    checks: list[Check]
    """The gate's, on the later part."""
    policies_tested: int
    has_keys: bool
    derived_keys: pl.DataFrame | None
    gateway: GatewayAdvice | None
    is_refitted: bool
    savings: Savings
    proposal: Proposal | None
    sought_proposal: bool
    """It takes the model, and is for those who gave no answer keys."""

    @property
    def supported(self) -> bool:
        return worst(self.checks) == Outcome.PASSED

    @property
    def is_cut_in_log(self) -> bool:
        return all(choice.is_cut_in_log for choice in self.choices)


def tune(
    source: LogSource,
    budget: float,
    settings: AuditSettings | None = None,
    models: Models | None = None,
    base: Policy | None = None,
    preset: Policy | None = None,
    holdout: float = 0.5,
    prices: Prices | None = None,
) -> Tuning:
    """`base` is the fingerprint policy with the team's embedder, and `preset` their own cache."""
    settings = settings or AuditSettings()
    base = replace(
        base or load_policy("fingerprint"),
        name="tuned",
        description=f"Tuned for a false-positive rate of at most {budget:g}.",
        store_unfit=False,
        honour_bypass=True,
    )
    if not 0 < holdout < 1:
        raise InputError("--holdout must leave a part to fit on and a part to test on. Try 0.5.")
    traffic = traffic_for(source, [base, preset] if preset else [base])
    # The model's verdicts cannot pass a gate, so they are not worth computing for the test.
    judge = Judge(traffic, replace(settings, use_model=False), models or Models())
    traffic = judge.traffic  # With the user's corrections to its templates.
    costs, rows = Costs(judge, prices), replayable(traffic)
    fitted_on = round(len(rows) * (1 - holdout))
    if not 0 < fitted_on < len(rows):
        raise NoEvidenceError(f"{len(rows):,} requests are too few to tune on. Widen --since.")
    keys_were_given = judge.labels.answer_keys.count() > 0
    derived = None
    if not keys_were_given and len(keys := keys_from_fresh_answers(traffic)):
        judge = judge.with_labels(judge.labels.with_more(keys))
        derived = judge.labels.table
    earlier, later = rows.head(fitted_on), rows.slice(fitted_on)
    start = later["row"][0]

    early_templates = traffic.templates_of(
        traffic.requests[at] for at in earlier["request"].unique()
    )
    early_base = as_replayed(replace(base, templates=early_templates), traffic)
    search = Search(early_base, judge, earlier)
    tested = select(early_base, search.run(budget, settings.use_model), judge, later, budget)

    whole_base = as_replayed(base, traffic)
    refitted = refit(tested, whole_base, judge, later, budget) if tested.passed else None
    final = refitted or tested
    rows = with_workloads(rows, traffic, final.policy)

    proposal, sought_proposal = None, settings.use_model and not keys_were_given
    if sought_proposal:
        start_from = final.policy if final.passed else whole_base
        proposal = _propose(start_from, judge, settings, budget, costs)

    verdicts = tested.served.judgement.verdicts.filter(pl.col("hit") >= start)
    fingerprint = serve(early_base, judge).judgement.verdicts.filter(pl.col("hit") >= start)
    return Tuning(
        coverage=traffic.coverage,
        budget=budget,
        policy=_with_workload_names(final.policy, traffic),
        choices=_by_workload(final.choice, rows.slice(fitted_on), verdicts, traffic, budget),
        fitted_on=fitted_on,
        tested_on=len(later),
        tested_since=later["timestamp"][0],
        rate=rate_of(verdicts),
        fingerprint_rate=rate_of(fingerprint),
        checks=tested.checks,
        policies_tested=tested.tried,
        has_keys=judge.labels.answer_keys.count() > 0,
        derived_keys=derived if final.policy.workloads else None,
        gateway=advise(preset, judge, start, budget) if preset else None,
        is_refitted=refitted is not None,
        savings=costs.savings(later["row"], verdicts),
        proposal=proposal,
        sought_proposal=sought_proposal,
    )


def _propose(
    tuned: Policy, tester: Judge, settings: AuditSettings, budget: float, costs: Costs
) -> Proposal | None:
    traffic = tester.traffic
    blind = Judge(traffic, replace(settings, labels=None), tester.models)
    judge = blind.with_labels(tester.labels)
    rows = with_workloads(replayable(traffic), traffic, tuned)
    return propose(tuned, blind, judge, rows, budget, costs)


def _with_workload_names(policy: Policy, traffic: Traffic) -> Policy:
    """So that a reader of its file can tell the workloads apart."""
    variants = {
        workload: replace(variant, description=traffic.workload_names.get(workload, workload))
        for workload, variant in policy.workloads.items()
    }
    return replace(policy, workloads=variants)


def _by_workload(
    choice: Mapping[str, Candidate],
    later: pl.DataFrame,
    verdicts: pl.DataFrame,
    traffic: Traffic,
    budget: float,
) -> list[TunedWorkload]:
    groups = verdicts.join(later, left_on="hit", right_on="row", maintain_order="left")
    rates = rates_by(verdicts, groups["tuned_workload"])
    model = pl.col("model").fill_null("(none)").mode().min()
    sizes = (
        later.group_by("tuned_workload")
        .agg(model, pl.len(), pl.col("partial").mean())
        .sort("len", "tuned_workload", descending=[True, False])
    )
    return [
        TunedWorkload(
            workload,
            traffic.workload_names.get(workload, f"{model}/{workload}"),
            choice.get(workload, Candidate()),
            size,
            rates.get(workload),
            is_cut_in_log=workload not in rates and share_cut > budget,
        )
        for workload, model, size, share_cut in sizes.iter_rows()
    ]
