"""`cachelint gate`: replay a log and a golden set through a policy, and decide."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from cachelint.common.garbage import rare_collections
from cachelint.errors import InputError, NoEvidenceError
from cachelint.gate.against import against_checks
from cachelint.gate.baseline import Baseline
from cachelint.gate.budgets import Budgets, Verdicts, unread_rows
from cachelint.gate.check import Check, Outcome, worst
from cachelint.gate.comparison import PolicyComparison
from cachelint.gate.golden import Case, golden_checks, never_serves
from cachelint.judge.judge import Judge
from cachelint.judge.rates import Rate
from cachelint.judge.settings import AuditSettings
from cachelint.log.source import Coverage, LogSource
from cachelint.models.models import Models
from cachelint.pipeline.policy import Policy
from cachelint.replay.lookups import replayable, traffic_for
from cachelint.replay.replay import serve
from cachelint.replay.saved_policy import as_replayed, borrows_templates
from cachelint.replay.savings import Costs, Prices, Savings


@dataclass(frozen=True)
class AgainstResult:
    """What `--against` compared."""

    new: Policy
    old: Policy
    comparison: PolicyComparison


@dataclass(frozen=True)
class Gate:
    policy: str
    checks: list[Check]
    coverage: Coverage | None = None
    rate: Rate | None = None
    new_baseline: Baseline | None = None
    """What --update-baseline writes."""
    savings: Savings | None = None
    change: AgainstResult | None = None
    as_replayed: Policy | None = None
    """What --save-policy writes."""
    borrowed_templates: bool = False
    skipped_rules: tuple[str, ...] = ()

    @property
    def outcome(self) -> Outcome:
        return worst(self.checks)

    @property
    def passed(self) -> bool:
        return self.outcome == Outcome.PASSED

    def with_empty_log(self, error: NoEvidenceError) -> "Gate":
        return replace(self, checks=[Check("log", Outcome.UNDECIDED, str(error)), *self.checks])


@rare_collections()
def gate(
    source: LogSource | None,
    policy: Policy,
    budgets: Budgets | None = None,
    settings: AuditSettings | None = None,
    models: Models | None = None,
    golden: Sequence[Case] | None = None,
    baseline: Baseline | None = None,
    compare: bool = True,
    against: Policy | None = None,
    prices: Prices | None = None,
) -> Gate:
    """Without `compare`, only the waivers of `baseline` are used.

    With `against`, the change from that policy is judged in place of the false-positive budget.
    """
    budgets = budgets or Budgets()
    settings = settings or AuditSettings()
    models = models or Models()
    if source is None and against:
        raise InputError("--against compares two policies on a log. Give one.")
    if source is None and golden is None:
        raise InputError("The gate has nothing to check. Give a log, --golden FILE, or both.")
    today = datetime.now(UTC).date()
    of_cases: list[Check] = []
    if golden is not None:
        waived = baseline.waived(today) if baseline else ()
        of_cases += golden_checks(
            list(golden), policy, settings, models, budgets.max_missed_rate, waived
        )
    if source is None:
        if golden and never_serves(list(golden), policy, settings, models):
            detail = "It serves not even a repeat. A policy that never serves does not pass."
            of_cases.append(Check("hit-rate", Outcome.UNDECIDED, detail, 0))
        return Gate(policy.name, of_cases)

    try:
        traffic = traffic_for(source, [policy, against] if against else [policy])
        rows = replayable(traffic)
    except NoEvidenceError as error:
        return Gate(policy.name, of_cases).with_empty_log(error)
    judge = Judge(traffic, settings, models)
    costs = Costs(judge, prices)
    served = serve(policy, judge, rows, estimate=True)
    verdicts = Verdicts(served, unread_rows(served))
    change = None
    if against:
        before = serve(against, judge, rows, estimate=True)
        comparison, checks = against_checks(served, before, verdicts.unread, budgets.max_increase)
        checks += [*verdicts.named_budgets(budgets), *verdicts.other_checks(budgets)]
        change = AgainstResult(policy, against, comparison)
    else:
        checks = verdicts.checks(budgets)
    if baseline and compare:
        checks.append(baseline.check(verdicts, today))
    return Gate(
        policy.name,
        checks + of_cases,
        traffic.coverage,
        verdicts.rate,
        (baseline or Baseline()).updated(verdicts),
        costs.savings(rows["row"], verdicts.hits),
        change,
        as_replayed(policy, judge.traffic),
        borrows_templates(policy),
        tuple(served.judgement.skipped),
    )
