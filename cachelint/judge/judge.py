"""The one judge of every command: labels, then sameness, then rules, then a local model."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import polars as pl

from cachelint.errors import InputError
from cachelint.judge.evidence.evidence import Evidence
from cachelint.judge.fit import CORRECT, UNSURE, WRONG, fit_of
from cachelint.judge.llm_labels import ask_llm
from cachelint.judge.pairs import Pairs, Skip
from cachelint.judge.rule import Rule, RuleResult, Topic, all_rules
from cachelint.judge.rulings import MISMATCH_TOPICS, Rulings
from cachelint.judge.settings import AuditSettings
from cachelint.labels.labels import Labels
from cachelint.labels.sampling import draw
from cachelint.log.traffic import Traffic
from cachelint.models.models import Models
from cachelint.templates.corrections import Corrections

if TYPE_CHECKING:
    from cachelint.models.llm import LanguageModel

__all__ = ["CORRECT", "UNSURE", "WRONG", "Judge", "Judgement"]

_RUNS_A_STRATUM = 5


@dataclass(frozen=True)
class Judgement:
    verdicts: pl.DataFrame
    """One row a pair: its own columns, `verdict`, `kind`, `basis`, `cause`, `p_wrong`, and:

    - `fit`, `fit_basis`: the verdict on mismatch alone, which is what the rates count.
    - `leak`, `stale`, `unfit`: a hit can be several of these, and mismatched too.
    - `exposes`: a leak, or personal data served to someone else.
    - `maybe_leak`: a scope is half known.
    - `expected_wrong`: 1 if mismatched; past the model's budget, the share in its stratum.
    - `stands_for`: 1 or, past that budget, more for the pairs that it read and 0 for the rest.
    - `luck`: the chance that a short label fits although the question is another.
    - `undecided`: no label, rule or sameness settles its fit.
    - `band`: its stratum, if a labelled sample can speak for it; `sample_weight` if it is in one.
    """
    pairs: Pairs
    outcomes: dict[str, RuleResult]
    skipped: dict[str, Skip]
    """The rules that could not run, and what each needs."""


class Judge:
    def __init__(self, traffic: Traffic, settings: AuditSettings, models: Models) -> None:
        corrections = Corrections.parse(settings.parts, settings.workload_names)
        if corrections != traffic.corrections:
            traffic = replace(traffic, corrections=corrections)
        self.traffic = traffic
        self.evidence = Evidence(traffic)
        self.settings = settings
        self.models = models
        self.labels = Labels.of_log(settings.labels, traffic.rows)

    def with_labels(self, labels: Labels) -> "Judge":
        """A judge with other labels, which shares what this one has learned of the log."""
        other = copy(self)
        other.labels = labels
        return other

    @cached_property
    def llm(self) -> "LanguageModel | None":
        url, model = self.settings.judge_url, self.settings.judge_model
        if bool(url) != bool(model):
            raise InputError("--judge-url and --judge-model go together. Give both.")
        if not url:
            return None
        from cachelint.models.llm import LanguageModel  # Slow to import.

        return LanguageModel(url, model, self.models.store, self.settings.max_judge_calls)

    def judge(self, frame: pl.DataFrame) -> Judgement:
        """The verdicts on `logged_pairs` or `replayed_pairs`."""
        label = self.labels.of_pairs(frame)
        deciding = [rule for rule in all_rules() if not rule.explains]
        all_labelled = not (label["label"].has_nulls() or label["sample_weight"].count())
        if all_labelled and not self.labels.are_untied:
            deciding = [rule for rule in deciding if rule.topic not in MISMATCH_TOPICS]
        return self._by_rules(frame, label, deciding)

    def explain(self, frame: pl.DataFrame) -> Judgement:
        """The same verdicts, and what every rule finds about why."""
        return self._by_rules(frame, self.labels.of_pairs(frame), all_rules())

    def after_asking_llm(self, frame: pl.DataFrame) -> "Judge":
        """A judge that also has the LLM's labels for a sample of these pairs, if there is one."""
        if self.llm is None:
            return self
        judgement = self.judge(frame)
        if judgement.verdicts["sample_weight"].count():
            return self
        sample = draw(judgement.verdicts, self.labels, self.settings.max_judge_calls)
        given = list(ask_llm(self.llm, judgement.pairs, sample["pair"]))
        sample = draw(judgement.verdicts, self.labels, len(given)).drop("pair", "is_done")
        answers = pl.DataFrame(
            given, {"correct": pl.Boolean, "labelled_by": pl.String}, orient="row"
        )
        return self.with_labels(self.labels.with_more(sample.hstack(answers)))

    def judge_all(self, frames: Sequence[pl.DataFrame], typical: int = 0) -> list[pl.DataFrame]:
        """The verdicts of several runs, loosest first, judged once where they share pairs.

        `typical` is the run that a cache really made. Looser ones would all look collapsed.
        """
        strictest_first = [
            each.with_columns(stratum=pl.lit(at // _RUNS_A_STRATUM + 1, pl.UInt32))
            for at, each in enumerate(reversed(frames))
        ]
        distinct = pl.concat([frames[typical], *strictest_first]).unique(
            pl.selectors.exclude("stratum"), keep="first", maintain_order=True
        )
        verdicts = self.judge(distinct).verdicts
        names = ["hit", "origin"]
        return [
            each.select(names).join(verdicts, on=names, maintain_order="left") for each in frames
        ]

    def _by_rules(self, frame: pl.DataFrame, label: pl.DataFrame, rules: list[Rule]) -> Judgement:
        pairs = Pairs(frame, self.traffic, self.settings, self.models, self.evidence)
        rulings = Rulings.of([rule for rule in rules if not rule.explains], pairs)
        on_mismatch = rulings.on(*MISMATCH_TOPICS)
        self.labels.refuse_if_contradicted(frame, label["label"], on_mismatch.wrong)
        verdicts = fit_of(pairs, label, on_mismatch)

        pairs = pairs.with_mismatched(verdicts["fit"] == WRONG)
        if explaining := [rule for rule in rules if rule.explains]:
            rulings |= Rulings.of(explaining, pairs)
        rulings = rulings.within(pairs.mismatched, verdicts["fit"] == UNSURE)

        answer_unseen = frame["answer_number"].is_null() & frame["logged"]
        verdicts = _with_cause(_with_other_kinds(verdicts, rulings, answer_unseen), rulings)
        return Judgement(verdicts, pairs, rulings.results, rulings.skipped)


def _with_other_kinds(
    verdicts: pl.DataFrame, rulings: Rulings, answer_unseen: pl.Series
) -> pl.DataFrame:
    """An answer that fits its request can still be leaked, unfit or stale."""
    scope = rulings.on(Topic.SCOPE)
    kinds = {
        "leak": scope.wrong,
        "mismatch": verdicts["fit"] == WRONG,
        "unfit": rulings.on(Topic.UNFIT).wrong,
        "stale": rulings.on(Topic.STALE).wrong,
    }
    is_ruled_out = kinds["leak"] | kinds["unfit"] | kinds["stale"]
    by_rule = kinds["leak"] | (is_ruled_out & ~kinds["mismatch"])
    in_doubt = rulings.on(Topic.SCOPE, Topic.UNFIT, Topic.STALE).unsure | answer_unseen
    doubted = in_doubt & (verdicts["fit"] == CORRECT)
    verdict = pl.when(by_rule).then(pl.lit(WRONG)).when(doubted).then(pl.lit(UNSURE))
    return verdicts.with_columns(
        leak=kinds["leak"],
        unfit=kinds["unfit"],
        stale=kinds["stale"],
        exposes=rulings.exposes,
        maybe_leak=scope.unsure,
        kind=pl.coalesce(pl.when(test).then(pl.lit(name)) for name, test in kinds.items()),
        verdict=verdict.otherwise("fit"),
        basis=pl.when(by_rule | doubted).then(pl.lit("rule")).otherwise("fit_basis"),
        p_wrong=pl.when(by_rule).then(1.0).when(~doubted).then("p_wrong"),
    )


def _with_cause(verdicts: pl.DataFrame, rulings: Rulings) -> pl.DataFrame:
    causes = (
        pl.when(pl.lit(result.wrong), pl.col("kind") == rule.topic.kind).then(pl.lit(rule.id))
        for rule, result in rulings
    )
    return verdicts.with_columns(cause=pl.coalesce(causes))
