"""`cachelint gate`: replay a log and a golden set through a policy, and decide."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from cachelint.errors import InputError, NoEvidenceError
from cachelint.gate.baseline import Baseline
from cachelint.gate.budgets import Budgets, Verdicts
from cachelint.gate.check import Check, Outcome, worst
from cachelint.gate.golden import Case, golden_checks
from cachelint.judge.judge import Judge
from cachelint.judge.rates import Rate
from cachelint.judge.settings import AuditSettings
from cachelint.log.source import Coverage, LogSource
from cachelint.models.models import Models
from cachelint.pipeline.policy import Policy
from cachelint.replay.lookups import traffic_for
from cachelint.replay.replay import serve


@dataclass(frozen=True)
class Gate:
    policy: str
    checks: list[Check]
    coverage: Coverage | None = None
    rate: Rate | None = None
    new_baseline: Baseline | None = None
    """What --update-baseline writes."""

    @property
    def outcome(self) -> Outcome:
        return worst(self.checks)

    @property
    def passed(self) -> bool:
        return self.outcome == Outcome.PASSED


def gate(
    source: LogSource | None,
    policy: Policy,
    budgets: Budgets | None = None,
    settings: AuditSettings | None = None,
    models: Models | None = None,
    golden: Sequence[Case] | None = None,
    baseline: Baseline | None = None,
    compare: bool = True,
) -> Gate:
    """Without `compare`, only the waivers of `baseline` are used."""
    budgets, settings, models = (
        budgets or Budgets(),
        settings or AuditSettings(),
        models or Models(),
    )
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
        return Gate(policy.name, of_cases)

    try:
        traffic = traffic_for(source, [policy])
    except NoEvidenceError as error:
        return Gate(policy.name, [Check("log", Outcome.UNDECIDED, str(error)), *of_cases])
    served = serve(policy, Judge(traffic, settings, models))
    blank = traffic.coverage.requests - len(served.requests)
    verdicts = Verdicts(served, traffic.coverage.unreadable.rows + blank)
    checks = verdicts.checks(budgets)
    if baseline and compare:
        checks.append(baseline.check(verdicts, today))
    new_baseline = (baseline or Baseline()).updated(verdicts)
    return Gate(policy.name, checks + of_cases, traffic.coverage, verdicts.rate, new_baseline)
