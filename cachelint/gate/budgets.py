"""Hold a replay to its budgets. The decision rests on the interval."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

import polars as pl

from cachelint.audit.breakdowns import group_values
from cachelint.common.percentages import percent, percent_range
from cachelint.errors import InputError
from cachelint.gate.check import Check, Outcome, passes_if
from cachelint.gate.evidence import what_would_settle
from cachelint.judge.rate_words import rate_in_words
from cachelint.judge.rates import Rate, clopper_pearson, rate_of, rates_by
from cachelint.replay.replay import PolicyRun

_IDS_LISTED = 1_000


@dataclass(frozen=True)
class Budgets:
    max_false_positive_rate: float = 0.05
    min_hit_rate: float = 0.0
    max_stale_rate: float = 0.05
    max_unfit_rate: float = 0.05
    by_name: Mapping[str, float] = field(default_factory=dict)
    """False-positive budgets of single models and workloads."""
    max_missed_rate: float = 1.0
    """Of the golden pairs that should share an answer."""
    max_increase: float = 0.02
    """Against another policy: the rise in the share of wrong hits that must be ruled out."""


def unread_rows(served: PolicyRun) -> int:
    """Those of the log that are unreadable or have no body, and so were not replayed."""
    coverage = served.judgement.pairs.traffic.coverage
    return coverage.unreadable.rows + coverage.requests - len(served.requests)


class Verdicts:
    """The hits of a replay, from row `start` on. `unread` rows could be anything."""

    def __init__(self, served: PolicyRun, unread: int = 0, start: int = 0) -> None:
        judgement = served.judgement
        self.hits = judgement.verdicts.with_columns(
            judgement.pairs.hit("request_id"),
            model=judgement.pairs.hit("model"),
            workload=group_values(judgement.pairs, "workload"),
            is_cut=judgement.pairs.hit("partial") | judgement.pairs.origin("partial"),
        ).filter(pl.col("hit") >= start)
        self.requests = int((served.requests["row"] >= start).sum())
        self.rate = rate_of(self.hits)
        self.unread = unread
        self.by = {name: rates_by(self.hits, self.hits[name]) for name in ("model", "workload")}
        traffic = judgement.pairs.traffic
        self._could_leak = served.policy.scope != "all" and len(traffic.scope) > 1
        self._coverage = traffic.coverage
        self._workloads = traffic.workload_list
        self._models = set(traffic.rows["model"].unique())

    def checks(self, budgets: Budgets) -> list[Check]:
        return [
            self._false_positives(budgets.max_false_positive_rate),
            *self.named_budgets(budgets),
            *self._groups_over_budget(budgets),
            *self.other_checks(budgets),
        ]

    def named_budgets(self, budgets: Budgets) -> list[Check]:
        return [
            replace(self._false_positives(budget, kind, group), is_asked_for=True)
            for (kind, group), budget in self._named(budgets).items()
        ]

    def other_checks(self, budgets: Budgets) -> list[Check]:
        """Those that are not about the false-positive rate."""
        return [
            self._hit_rate(budgets.min_hit_rate),
            self._leaks(),
            self._share("stale", budgets.max_stale_rate),
            self._share("unfit", budgets.max_unfit_rate),
            *self._files_left_out(),
        ]

    def _files_left_out(self) -> Iterator[Check]:
        if count := len(self._coverage.left_out.files):
            detail = f"{count:,} of its files could not be read, and may hold anything. Mend them."
            yield Check("log", Outcome.UNDECIDED, detail)

    def _false_positives(self, budget: float, kind: str = "", group: str | None = None) -> Check:
        """Of all hits, or of one model's or workload's."""
        name = f"{kind} {group}" if kind else "false-positive-rate"
        rate = self.by[kind].get(group) if kind else self.rate
        hits = self.hits.filter(pl.col(kind).eq_missing(group)) if kind else self.hits
        if rate is None or not rate.hits:
            return Check(
                name, Outcome.UNDECIDED, "Nothing was served, so there is no rate.", None, budget
            )
        detail = (
            f"{rate_in_words(rate).capitalize()} of {rate.hits:,} hits "
            f"(95% interval {percent_range(rate.interval)}; basis: {rate.basis}), "
            f"against a budget of {percent(budget)}."
        )
        outcome = self._outcome(rate, budget)
        cut = len(hits.filter("is_cut", "undecided"))
        lacks_requests = cut > 0 and (rate.known_mismatched + cut) / rate.hits > budget
        if outcome == Outcome.UNDECIDED and (rate.at_most <= budget or rate.at_least > budget):
            detail += f" The {self.unread:,} rows that were not read could change that. Mend them."
        elif outcome == Outcome.UNDECIDED and lacks_requests:
            detail += (
                f" {cut:,} cannot be checked, since the log lacks part of their request. "
                f"{self._coverage.gateway.cut_advice}"
            )
        elif outcome == Outcome.UNDECIDED:
            detail += f" {what_would_settle(rate, self.requests, budget)}"
        share = rate.false_positive_rate
        return Check(
            name,
            outcome,
            detail,
            share,
            budget,
            is_of_one_group=bool(kind),
            lacks_requests=lacks_requests,
        )

    def _outcome(self, rate: Rate, budget: float) -> Outcome:
        """It must hold whether every unread row is a right hit or a wrong one."""
        share_read = rate.hits / (rate.hits + self.unread)
        if rate.at_least * share_read > budget:
            return Outcome.FAILED
        most = rate.at_most * share_read + 1 - share_read
        if self.unread and not rate.sampled:
            wrong = rate.known_mismatched + rate.undecided + self.unread
            most = clopper_pearson(0, wrong, rate.hits + self.unread)[1]
        return Outcome.PASSED if most <= budget else Outcome.UNDECIDED

    def _named(self, budgets: Budgets) -> dict[tuple[str, str], float]:
        """Each `--budget`, by its kind of group and that group's full name."""
        named = {}
        for name, budget in budgets.by_name.items():
            workload = next((each for each in self._workloads if each.is_called(name)), None)
            if name in self._models:
                named["model", name] = budget
            elif workload:
                named["workload", workload.name] = budget
            else:
                raise InputError(
                    f"--budget: the log has no model or workload {name!r}. Check the name."
                )
        return named

    def _groups_over_budget(self, budgets: Budgets) -> Iterator[Check]:
        named = self._named(budgets)
        model_of = {each.name: each.model for each in self._workloads}
        for kind, rates in self.by.items():
            for group, rate in rates.items():
                # A model's own budget covers its workloads too.
                model = model_of.get(group or "", "")
                budget = named.get(("model", model), budgets.max_false_positive_rate)
                if (kind, group) not in named and self._outcome(rate, budget) == Outcome.FAILED:
                    yield self._false_positives(budget, kind, group)

    def _hit_rate(self, least: float) -> Check:
        hits, total = self.rate.hits, self.requests + self.unread
        if hits and hits / total >= least:
            outcome = Outcome.PASSED
        elif (hits + self.unread) / total >= least:
            outcome = Outcome.UNDECIDED
        else:
            outcome = Outcome.FAILED
        detail = f"{percent(hits / self.requests)} of {self.requests:,} requests"
        detail += f", against a minimum of {percent(least)}." if least else "."
        detail += "" if hits else " A policy that never serves does not pass."
        return Check("hit-rate", outcome, detail, hits / self.requests, least)

    def _leaks(self) -> Check:
        ids = self.hits.filter("exposes")["request_id"]
        if len(ids):
            detail = f"{len(ids):,} hits crossed a scope or exposed personal data."
            return Check("leaks", Outcome.FAILED, detail, len(ids), 0, ids[:_IDS_LISTED].to_list())
        doubtful = int(self.hits["maybe_leak"].sum())
        if self._could_leak:
            doubtful += self.unread
        if doubtful:
            detail = (
                f"None is certain, but {doubtful:,} rows lack what it takes to tell. Log "
                "their scope and bodies."
            )
            return Check("leaks", Outcome.UNDECIDED, detail, 0, 0)
        return Check("leaks", Outcome.PASSED, "None.", 0, 0)

    def _share(self, kind: str, budget: float) -> Check:
        ids = self.hits.filter(kind)["request_id"]
        share = len(ids) / max(self.rate.hits, 1)
        detail = f"{len(ids):,} hits ({percent(share)}), against a budget of {percent(budget)}."
        listed = ids[:_IDS_LISTED].to_list() if share > budget else []
        return Check(kind, passes_if(share <= budget), detail, share, budget, listed)
