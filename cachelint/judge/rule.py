"""What a rule is. Each file in `rules/` defines one, as `RULE`."""

import importlib
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from enum import IntEnum, StrEnum
from functools import cache
from typing import Any, ClassVar

import polars as pl

from cachelint.judge import rules
from cachelint.judge.pairs import MissingColumns, Pairs


class Severity(StrEnum):
    """Worst first."""

    ERROR = "error"
    WARNING = "warning"
    NOTE = "note"

    @property
    def rank(self) -> int:
        return list(Severity).index(self)


class Topic(IntEnum):
    """In the order in which findings of equal severity are listed."""

    SCOPE = 1
    UNFIT = 2
    STALE = 3
    KEY = 4
    EMBEDDING = 5
    WORTH = 6

    @property
    def kind(self) -> str:
        """What kind of wrong hit a rule on this topic finds."""
        return {self.SCOPE: "leak", self.UNFIT: "unfit", self.STALE: "stale"}.get(self, "mismatch")


@dataclass(frozen=True)
class RuleResult:
    """Which pairs a rule fires on, and how firmly."""

    wrong: pl.Series = field(default_factory=pl.Series)
    unsure: pl.Series = field(default_factory=pl.Series)
    """These can no longer be called correct."""
    noted: pl.Series = field(default_factory=pl.Series)
    """These are reported, and keep their verdict."""
    likely: pl.Series = field(default_factory=pl.Series)
    """Evidence short of proof. These are wrong, as an estimate, unless a model says otherwise."""
    detail: str = ""
    """Figures and names, never a prompt. With a detail, a finding stands even without hits."""

    def filled(self, none: pl.Series) -> "RuleResult":
        """With a value for every pair, also in the parts that the rule left out."""
        parts = {name: value for name, value in vars(self).items() if name != "detail"}
        missing: dict[str, Any] = {name: none for name in parts if not len(parts[name])}
        return replace(self, **missing)

    def within(self, wrong: pl.Series, unsure: pl.Series) -> "RuleResult":
        """What is left of it once the verdicts are in."""
        return replace(
            self,
            wrong=(self.wrong | self.likely) & wrong,
            unsure=(self.unsure | self.likely) & unsure,
        )


@dataclass(frozen=True)
class Rule:
    AFTER_TEMPLATES: ClassVar[int] = 20
    """An `order` that lets a dominant template take the blame first."""
    LAST_RESORT: ClassVar[int] = 90
    """From this `order` on, a finding lists only the hits that have no other cause."""

    id: str
    topic: Topic
    summary: str
    fix: str
    check: Callable[[Pairs], RuleResult]
    severity: Severity = Severity.ERROR
    """A rule that can make hits wrong, but made none so, is reported as a note."""
    needs: tuple[str, ...] = ()
    """Fields without which it is skipped."""
    explains: bool = False
    """Runs once the verdicts are in, and changes none."""
    exposes: bool = False
    """A hit that it makes wrong shows private data, as one that crosses a scope does."""
    order: int = 50
    """Of the rules that fit a wrong hit and its kind, the lowest names the cause."""

    def outcome(self, pairs: Pairs) -> RuleResult:
        if missing := [name for name in self.needs if name not in pairs.traffic.logged]:
            raise MissingColumns(*missing)
        return self.check(pairs).filled(pairs.none)


@cache
def all_rules() -> list[Rule]:
    modules = (each.name for each in pkgutil.iter_modules(rules.__path__) if each.name[0] != "_")
    found = (importlib.import_module(f"{rules.__name__}.{name}").RULE for name in modules)
    return sorted(found, key=lambda rule: (rule.topic, rule.order, rule.id))
