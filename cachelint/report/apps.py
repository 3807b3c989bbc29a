"""The hits app by app: what went wrong in each, for whom, and what mends it."""

from dataclasses import dataclass, replace
from enum import StrEnum

import polars as pl

from cachelint.audit.comparison.requests import Comparison, compare_logged
from cachelint.judge.evidence.fresh import whole_answer
from cachelint.judge.rates import rate_of
from cachelint.judge.rule import Rule, all_rules
from cachelint.log.traffic import Traffic
from cachelint.report.changes import Changes, MeasuredChange
from cachelint.report.hits import (
    IS_ESTIMATE,
    IS_WRONG,
    Affected,
    Tally,
    affected_by,
    commonest_first,
    leaks_in,
    tallies_by,
)
from cachelint.text.personal_data import Masker

MOST_DIAGNOSES = 30
_NO_REQUEST = "(request not logged)"


class Standing(StrEnum):
    """Worst first."""

    FAILING = "failing"
    SUSPECT = "suspect"
    """Some hits look wrong, on estimates too few to rule out false alarms."""
    UNKNOWN = "unknown"
    LOOKS_FINE = "looks fine"
    FINE = "fine"


@dataclass(frozen=True)
class ExampleText:
    """Masked."""

    comparison: Comparison
    answer: str


@dataclass(frozen=True)
class ExampleHit:
    request_id: str
    origin_id: str | None
    text: ExampleText | None


@dataclass(frozen=True)
class AppCause:
    rule: Rule | None
    """`None` for the hits that no rule explains."""
    hits: int


@dataclass(frozen=True)
class Diagnosis:
    causes: list[AppCause]
    """They add up to the app's wrong hits. The main one is first."""
    affected: Affected
    entries: list[str]
    """Those that served a wrong hit, the worst first."""
    leaks: pl.DataFrame
    example: ExampleHit
    change: MeasuredChange | None
    """`None` where no replayed policy mends the app."""
    is_within_budget: bool
    """Its wrong hits are all mismatches, and are shown to be no more than is allowed."""


@dataclass(frozen=True)
class App:
    name: str
    models: list[str]
    tally: Tally
    standing: Standing
    diagnosis: Diagnosis | None = None
    """For the worst `MOST_DIAGNOSES` of the apps that have a wrong hit."""


def standing_of(hits: pl.DataFrame, tally: Tally, budget: float) -> Standing:
    if tally.surely_wrong:
        return Standing.FAILING
    if tally.hits == tally.surely_right:
        return Standing.FINE
    if rate_of(hits).at_least > budget:
        return Standing.FAILING
    if tally.wrong:
        return Standing.SUSPECT
    return Standing.UNKNOWN if tally.unknown else Standing.LOOKS_FINE


def apps_of(hits: pl.DataFrame, changes: Changes, include_text: bool) -> list[App]:
    """Those with a hit. Leaks come first, and then the most wrong hits."""
    traffic = changes.judge.traffic
    hits_of = {name: rows for (name,), rows in hits.group_by("workload")}
    apps = {
        workload: App(
            traffic.workload_names[workload] if workload else _NO_REQUEST,
            list(commonest_first(hits_of[workload]["model"])),
            tally,
            standing_of(hits_of[workload], tally, changes.budget),
        )
        for workload, tally in tallies_by(hits, hits["workload"]).items()
    }
    worst_first = sorted(apps, key=lambda workload: _rank(apps[workload]))
    with_wrong_hits = [workload for workload in worst_first if apps[workload].tally.wrong]
    for workload in with_wrong_hits[:MOST_DIAGNOSES]:
        diagnosis = _diagnosis(workload, hits_of[workload], changes, include_text)
        apps[workload] = replace(apps[workload], diagnosis=diagnosis)
    return [apps[workload] for workload in worst_first]


def _rank(app: App) -> tuple[bool, int]:
    return not app.tally.kinds["leak"], list(Standing).index(app.standing)


def _diagnosis(
    workload: str | None, hits: pl.DataFrame, changes: Changes, include_text: bool
) -> Diagnosis:
    traffic = changes.judge.traffic
    wrong = hits.filter(IS_WRONG)
    rules = {rule.id: rule for rule in all_rules()}
    # One exposed answer matters more than any number of merely wrong ones.
    exposes = (pl.col("exposes") & pl.col("kind").is_in(["leak", "unfit"])).any()
    causes = wrong.group_by("cause").agg(pl.len(), exposes=exposes)
    causes = causes.sort("exposes", "len", "cause", descending=[True, True, False])
    of_main_cause = wrong.filter(pl.col("cause").eq_missing(causes["cause"][0]))
    return Diagnosis(
        [AppCause(rules.get(name), count) for name, count, _ in causes.iter_rows()],
        affected_by(hits, traffic.logged),
        list(commonest_first(wrong["entry"])),
        leaks_in(hits),
        _example(of_main_cause, traffic, include_text),
        changes.best_for(workload, hits) if workload else None,
        bool((wrong["kind"] == "mismatch").all()) and rate_of(hits).at_most <= changes.budget,
    )


def _example(wrong: pl.DataFrame, traffic: Traffic, include_text: bool) -> ExampleHit:
    clearest_first = wrong.sort(
        pl.col("origin_id").is_null(), IS_ESTIMATE, -pl.col("p_wrong").fill_null(0), "hit"
    )
    hit = clearest_first.row(0, named=True)
    cached, new = hit["origin_request"], hit["request"]
    text = None
    if include_text and None not in (cached, new):
        mask = Masker(traffic.slot_values(cached, new)).mask
        answer = (
            ""
            if hit["answer_number"] is None
            else whole_answer(traffic.answers[hit["answer_number"]])
        )
        text = ExampleText(compare_logged(traffic, cached, new, mask), mask(answer))
    return ExampleHit(hit["request_id"], hit["origin_id"], text)
