"""What the rules found, as a linter would list it."""

import difflib
from collections.abc import Callable, Collection
from dataclasses import dataclass
from datetime import datetime

import polars as pl

from cachelint.errors import InputError
from cachelint.judge.judge import Judgement
from cachelint.judge.rule import Rule, Severity, Topic, all_rules

_EXAMPLES = 3


@dataclass(frozen=True)
class Finding:
    rule: str
    severity: Severity
    kind: str
    hits: int
    wrong_hits: int
    """Of `hits`. The others are in doubt, or merely worth knowing about."""
    tenants: int | None
    models: list[str]
    first_seen: datetime | None
    examples: list[str]
    summary: str
    detail: str
    fix: str


@dataclass(frozen=True)
class Skipped:
    rule: str
    reason: str
    missing_columns: tuple[str, ...] = ()
    """Those that would let it run, where nothing else would."""


def chosen_rules(select: Collection[str] = (), ignore: Collection[str] = ()) -> list[Rule]:
    known = [rule.id for rule in all_rules()]
    for name in (*select, *ignore):
        if name not in known:
            close = difflib.get_close_matches(name, known, 1, 0.4)
            advice = f"Did you mean {close[0]}?" if close else f"The rules are {', '.join(known)}."
            raise InputError(f"There is no rule {name!r}. {advice}")
    return [rule for rule in all_rules() if rule.id in (select or known) and rule.id not in ignore]


def findings_of(judgement: Judgement, rules: list[Rule]) -> list[Finding]:
    """Leaks first, then by severity and size."""
    found = [_finding(judgement, rule) for rule in rules if rule.id in judgement.outcomes]
    return sorted(
        filter(None, found),
        key=lambda each: (
            not (each.kind == "leak" and each.wrong_hits),
            each.severity.rank,
            -each.hits,
        ),
    )


def _finding(judgement: Judgement, rule: Rule) -> Finding | None:
    outcome, pairs, verdicts = judgement.outcomes[rule.id], judgement.pairs, judgement.verdicts
    wrong = outcome.wrong
    if rule.order >= Rule.LAST_RESORT:
        wrong = wrong & verdicts["cause"].eq_missing(rule.id)
    fired = wrong if wrong.any() and not rule.explains else wrong | outcome.unsure | outcome.noted
    if not fired.any() and not outcome.detail:
        return None

    severity = rule.severity
    if not wrong.any() and not rule.explains:
        severity = Severity.NOTE
    elif rule.topic == Topic.EMBEDDING and verdicts["undecided"].filter(wrong).all():
        severity = Severity.WARNING
    models = pl.DataFrame([pairs.hit("model").filter(fired)]).drop_nulls().group_by("model").len()
    first_seen = pairs.hit("timestamp").filter(fired).min()
    return Finding(
        rule=rule.id,
        severity=severity,
        kind="advice" if rule.topic == Topic.WORTH else rule.topic.kind,
        hits=int(fired.sum()),
        wrong_hits=int(wrong.sum()),
        tenants=pairs.hit("tenant").filter(fired).drop_nulls().n_unique()
        if "tenant" in pairs.traffic.logged
        else None,
        models=models.sort("len", "model", descending=[True, False])["model"].head(20).to_list(),
        first_seen=first_seen if isinstance(first_seen, datetime) else None,
        examples=pairs.hit("request_id").filter(fired).head(_EXAMPLES).to_list(),
        summary=rule.summary,
        detail=outcome.detail,
        fix=rule.fix,
    )


def tripwire(names: Collection[str]) -> Callable[[Finding], bool]:
    """The test of --fail-on: a finding of a named rule, or of a named severity or worse."""
    ranks = [severity.rank for severity in Severity if severity in names]
    rules = [name for name in names if name not in list(Severity)]
    chosen_rules(rules)
    return lambda finding: finding.rule in rules or finding.severity.rank <= max(ranks, default=-1)
