"""The one judge of every command: labels, then sameness, then rules, then a local model."""

from dataclasses import dataclass
from functools import reduce
from operator import or_

import polars as pl

from cachelint.audit.labels import Labels
from cachelint.audit.model_tier import read_with_model
from cachelint.audit.pairs import Pairs, Skip
from cachelint.audit.rule import Outcome, Rule, Topic, all_rules
from cachelint.audit.settings import AuditSettings
from cachelint.log.traffic import Traffic
from cachelint.pipeline.models import Models

CORRECT, WRONG, UNSURE = "correct", "wrong", "unsure"
_MISMATCH_TOPICS = (Topic.KEY, Topic.EMBEDDING)


@dataclass(frozen=True)
class Judgement:
    verdicts: pl.DataFrame
    """One row a pair: `hit`, `origin`, `origin_known`, `verdict`, `kind`, `basis`, `cause`, `p_wrong`, and:

    - `fit`, `fit_basis`: the verdict on mismatch alone, which is what the rates count.
    - `leak`, `stale`, `unfit`: a hit can be several of these, and mismatched too.
    - `expected_wrong`: 1 if mismatched; past the model's budget, the share in its stratum.
    """
    pairs: Pairs
    outcomes: dict[str, Outcome]
    skipped: dict[str, str]
    """The rules that could not run, and what each needs."""


class Judge:
    def __init__(self, traffic: Traffic, settings: AuditSettings, models: Models) -> None:
        self.traffic = traffic
        self.settings = settings
        self.models = models
        self.labels = Labels(settings.labels, traffic.rows) if settings.labels else None

    def judge(
        self,
        frame: pl.DataFrame,
        logged: bool = False,
        explain: bool = False,
        typical: pl.Series | None = None,
        model_reads: pl.Series | None = None,
    ) -> Judgement:
        """Judge `logged_pairs` or `replayed_pairs`. With `explain`, also find out why.

        `typical` marks the pairs that a cache really served, where others are among them.
        `model_reads` keeps the model to some of the pairs.
        """
        pairs = Pairs(frame, self.traffic, self.settings, self.models, typical)
        label = (
            self.labels.of_pairs(frame, logged)
            if self.labels
            else pl.DataFrame(
                schema={"label": pl.Boolean, "sampling_probability": pl.Float64}
            ).clear(len(frame))
        )
        outcomes: dict[str, Outcome] = {}
        skipped: dict[str, str] = {}

        def run(rules: list[Rule]) -> None:
            for rule in rules:
                try:
                    if missing := [name for name in rule.needs if name not in self.traffic.logged]:
                        raise Skip(f"log the column {' and '.join(missing)}")
                    outcomes[rule.id] = rule.check(pairs).filled(pairs.none)
                except Skip as skip:
                    skipped[rule.id] = str(skip)

        def fired(firmness: str, *topics: Topic) -> pl.Series:
            rules = [rule for rule in all_rules() if rule.topic in topics and rule.id in outcomes]
            return reduce(or_, (getattr(outcomes[rule.id], firmness) for rule in rules), pairs.none)

        deciding = [rule for rule in all_rules() if not rule.explains]
        if not explain and not label["label"].has_nulls():
            deciding = [rule for rule in deciding if rule.topic not in _MISMATCH_TOPICS]
        run(deciding)
        verdicts = _fit(
            pairs,
            ~pairs.none if model_reads is None else model_reads,
            label["label"],
            fired("wrong", *_MISMATCH_TOPICS),
            fired("unsure", *_MISMATCH_TOPICS),
        )
        verdicts = verdicts.with_columns(
            label["sampling_probability"],
            leak=fired("wrong", Topic.SCOPE),
            unfit=fired("wrong", Topic.UNFIT),
            stale=fired("wrong", Topic.STALE),
            doubted=fired("unsure", Topic.SCOPE, Topic.UNFIT, Topic.STALE)
            | (frame["reply"].is_null() & logged),
        )
        pairs.mismatched = verdicts["fit"] == WRONG
        if explain:
            run([rule for rule in all_rules() if rule.explains])
        # A label overrules a rule on whether the answer fits.
        for rule in all_rules():
            if rule.topic in _MISMATCH_TOPICS and rule.id in outcomes:
                outcomes[rule.id] = outcomes[rule.id].within(
                    pairs.mismatched, verdicts["fit"] == UNSURE
                )
        return Judgement(_concluded(verdicts, outcomes), pairs, outcomes, skipped)


def _fit(
    pairs: Pairs,
    model_reads: pl.Series,
    label: pl.Series,
    ruled_wrong: pl.Series,
    ruled_unsure: pl.Series,
) -> pl.DataFrame:
    comparable = pairs.hit("request").is_not_null() & pairs.origin("request").is_not_null()
    undecided = label.is_null() & comparable & ~ruled_wrong & pairs.text_differs
    read = read_with_model(pairs, undecided & model_reads)
    table = pairs.frame.drop("reply").with_columns(
        *read,
        label=label,
        ruled_wrong=ruled_wrong,
        same=comparable & ~pairs.text_differs,
        can_be_correct=~ruled_unsure
        & pairs.frame["origin_known"]
        & ~(pairs.hit("partial") | pairs.origin("partial")).fill_null(False)
        & ~pairs.where_different(lambda each: each.turns_moved),
    )
    tiers = [
        (pl.col("label"), CORRECT, "label"),
        (~pl.col("label"), WRONG, "label"),
        (pl.col("ruled_wrong"), WRONG, "rule"),
        (pl.col("same") & pl.col("can_be_correct"), CORRECT, "identical"),
        (pl.col("model_says") == WRONG, WRONG, "model"),
        ((pl.col("model_says") == CORRECT) & pl.col("can_be_correct"), CORRECT, "model"),
        (pl.col("p_wrong").is_not_null(), UNSURE, "model"),
        (pl.lit(True), UNSURE, "rule"),
    ]
    table = table.with_columns(
        fit=pl.coalesce(pl.when(test).then(pl.lit(verdict)) for test, verdict, _ in tiers),
        fit_basis=pl.coalesce(pl.when(test).then(pl.lit(basis)) for test, _, basis in tiers),
    )
    is_wrong = (pl.col("fit") == WRONG).cast(pl.Float64)
    return table.select(
        *("hit", "origin", "origin_known", "fit", "fit_basis"),
        p_wrong=pl.coalesce("p_wrong", pl.when(pl.col("fit") != UNSURE).then(is_wrong)),
        expected_wrong=pl.coalesce("share_in_stratum", is_wrong),
        past_budget=pl.col("share_in_stratum").is_not_null(),
    )


def _concluded(verdicts: pl.DataFrame, outcomes: dict[str, Outcome]) -> pl.DataFrame:
    mismatch = pl.col("fit") == WRONG
    kinds = {
        "leak": pl.col("leak"),
        "mismatch": mismatch,
        "unfit": pl.col("unfit"),
        "stale": pl.col("stale"),
    }
    kind = pl.coalesce(pl.when(test).then(pl.lit(name)) for name, test in kinds.items())
    causes = sorted(
        (rule for rule in all_rules() if rule.id in outcomes), key=lambda rule: rule.order
    )
    verdicts = verdicts.with_columns(kind=kind)
    by_rule = pl.col("kind").is_not_null() & (pl.col("kind") != "mismatch")
    doubted = pl.col("doubted") & (pl.col("fit") == CORRECT)
    return verdicts.with_columns(
        verdict=pl.when(by_rule)
        .then(pl.lit(WRONG))
        .when(doubted)
        .then(pl.lit(UNSURE))
        .otherwise("fit"),
        basis=pl.when(by_rule | doubted).then(pl.lit("rule")).otherwise("fit_basis"),
        p_wrong=pl.when(by_rule).then(1.0).when(~doubted).then("p_wrong"),
        cause=pl.coalesce(
            pl.when(pl.lit(outcomes[rule.id].wrong) & (pl.col("kind") == rule.topic.kind)).then(
                pl.lit(rule.id)
            )
            for rule in causes
        ),
    )
