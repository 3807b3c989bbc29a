"""What a set of rules found on a set of pairs."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import reduce
from operator import or_

import polars as pl

from cachelint.judge.pairs import Pairs, Skip
from cachelint.judge.rule import Rule, RuleResult, Topic, all_rules

MISMATCH_TOPICS = (Topic.KEY, Topic.EMBEDDING)


@dataclass(frozen=True)
class Rulings:
    results: dict[str, RuleResult]
    skipped: dict[str, Skip]
    """The rules that could not run, and what each needs."""
    none: pl.Series

    @classmethod
    def of(cls, rules: list[Rule], pairs: Pairs) -> "Rulings":
        results, skipped = {}, {}
        with pairs.models.progress(f"Checking {len(pairs.frame):,} hits", len(rules)) as advance:
            for rule in rules:
                try:
                    results[rule.id] = rule.outcome(pairs)
                except Skip as skip:
                    skipped[rule.id] = skip.with_traceback(None)
                advance(1)
        return cls(results, skipped, pairs.none)

    def __or__(self, other: "Rulings") -> "Rulings":
        return Rulings(self.results | other.results, self.skipped | other.skipped, self.none)

    def __iter__(self) -> Iterator[tuple[Rule, RuleResult]]:
        """Those that ran, the one to name a hit's cause first."""
        ran = (rule for rule in all_rules() if rule.id in self.results)
        return ((rule, self.results[rule.id]) for rule in sorted(ran, key=lambda rule: rule.order))

    def on(self, *topics: Topic) -> RuleResult:
        """The results of all rules on these topics, as one."""
        results = [result for rule, result in self if rule.topic in topics]
        return RuleResult(
            wrong=self._any(each.wrong for each in results),
            unsure=self._any(each.unsure for each in results),
            likely=self._any(each.likely for each in results),
        )

    @property
    def exposes(self) -> pl.Series:
        return self._any(
            result.wrong for rule, result in self if rule.topic == Topic.SCOPE or rule.exposes
        )

    def within(self, mismatched: pl.Series, unsure: pl.Series) -> "Rulings":
        """A label or a model can overrule a rule on whether the answer fits."""
        overruled = {
            rule.id: result.within(mismatched, unsure)
            for rule, result in self
            if rule.topic in MISMATCH_TOPICS
        }
        return Rulings(self.results | overruled, self.skipped, self.none)

    def _any(self, tests: Iterable[pl.Series]) -> pl.Series:
        return reduce(or_, tests, self.none)
