"""An audit as gauges. Their names are not those of `diversity`, so both can be served at once."""

from collections.abc import Mapping, Sequence

from cachelint.audit.audit import Audit
from cachelint.judge.rates import Rate
from cachelint.log.grouping import AFTER, BEFORE, PERIOD
from cachelint.render.metrics import run_metrics
from cachelint.render.view import Metric


def audit_metrics(result: Audit, by: Sequence[str]) -> list[Metric]:
    metrics = run_metrics("audit", result.coverage, result.rate.hits)
    metrics += _rate_metrics("audit", result.rate, {})
    for name, rates in result.breakdowns.items():
        if name == "model" or name in by:
            for value, rate in rates.items():
                metrics += _rate_metrics("audit_group", rate, {"by": name, "value": value})
    if split := result.split:
        for name, period in ((BEFORE, split.before), (AFTER, split.after)):
            metrics += _rate_metrics("audit_period", period.rate, {PERIOD: name})
    for finding in result.findings:
        labels = {"rule": finding.rule, "severity": finding.severity.value}
        metrics.append(
            Metric("audit_finding_hits", "Hits that a rule names.", finding.hits, labels)
        )
    return metrics


def _rate_metrics(prefix: str, rate: Rate, labels: Mapping[str, str | None]) -> list[Metric]:
    low, high = rate.interval or (None, None)
    values = [
        ("hits", "Hits that were judged.", rate.hits),
        ("wrong_hits", "Hits that were wrong, for any reason.", rate.wrong),
        ("unsure_hits", "Hits that nothing settles.", rate.unsure),
        ("leaked_hits", "Hits whose answer crossed a scope.", rate.leaks),
        ("stale_hits", "Hits whose answer was out of date.", rate.stale),
        ("unfit_hits", "Hits whose answer should not have been stored.", rate.unfit),
        ("false_positive_rate", "The share that did not fit.", rate.false_positive_rate),
        ("false_positive_rate_low", "The lower end of that share's 95% interval.", low),
        ("false_positive_rate_high", "The upper end of that share's 95% interval.", high),
    ]
    return [Metric(f"{prefix}_{name}", help, value, labels) for name, help, value in values]
