"""`cachelint audit`: judge every logged hit, and say why the wrong ones happened."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime

import polars as pl

from cachelint.audit.breakdowns import (
    DERIVED,
    CachedAndFresh,
    breakdowns,
    cached_and_fresh,
    miss_reasons,
)
from cachelint.audit.findings import Finding, Skipped, chosen_rules, findings_of
from cachelint.audit.split import Split, split_of
from cachelint.common.garbage import rare_collections
from cachelint.judge.judge import Judge, Judgement
from cachelint.judge.pairing import logged_pairs
from cachelint.judge.rates import Rate, rate_of
from cachelint.judge.settings import AuditSettings
from cachelint.log.hit_sample import load_sample
from cachelint.log.loading import load_traffic
from cachelint.log.source import Coverage, LogSource
from cachelint.models.models import Models


@dataclass(frozen=True)
class Audit:
    coverage: Coverage
    rate: Rate
    findings: list[Finding]
    skipped: list[Skipped]
    findings_hidden: int
    """By `select` and `ignore`, which change no verdict."""
    breakdowns: dict[str, dict[str | None, Rate]]
    telling_breakdowns: list[str]
    comparisons: list[CachedAndFresh]
    miss_reasons: dict[str | None, int]
    unknown_origins: int
    missing_bodies: int
    unflagged_requests: int
    used_model: bool
    judgement: Judgement
    split: Split | None = None

    def hits(self) -> pl.DataFrame:
        """One row a hit, with its verdict."""
        pairs = self.judgement.pairs
        origin_id = (
            pl.when("origin_known")
            .then(pairs.origin("request_id"))
            .otherwise(pairs.hit("origin_id"))
        )
        return self.judgement.verdicts.select(
            pairs.hit("request_id"),
            origin_id.alias("origin_id"),
            *("verdict", "kind", "basis", "cause", "p_wrong"),
            pairs.hit("model"),
            pairs.workload,
        )


@rare_collections()
def audit(
    source: LogSource,
    settings: AuditSettings | None = None,
    models: Models | None = None,
    by: Sequence[str] = (),
    select: Collection[str] = (),
    ignore: Collection[str] = (),
    sample: int | None = None,
    split_at: datetime | None = None,
) -> Audit:
    """With `sample`, only about that many hits are read, and the counts are theirs."""
    chosen_rules(select, ignore)
    if split_at:
        source.columns.require("timestamp", needed_for="--split-at")
    extra = [name for name in by if name not in DERIVED]
    traffic = load_sample(source, sample, extra) if sample else load_traffic(source, extra)
    if not traffic.coverage.hits:
        raise source.nothing_to_check(traffic.coverage.requests)
    judge = Judge(traffic, settings or AuditSettings(), models or Models())
    return audit_traffic(judge, by, select, ignore, split_at)


def audit_traffic(
    judge: Judge,
    by: Sequence[str] = (),
    select: Collection[str] = (),
    ignore: Collection[str] = (),
    split_at: datetime | None = None,
) -> Audit:
    traffic = judge.traffic
    rules = chosen_rules(select, ignore)
    hits = logged_pairs(traffic)
    judgement = judge.after_asking_llm(hits).explain(hits)
    pairs = judgement.pairs
    ids = [rule.id for rule in rules]
    findings = findings_of(judgement, chosen_rules())
    origin_is_blank = pairs.frame["origin_known"] & pairs.origin("request").is_null()
    rates, telling = breakdowns(judgement, by)
    return Audit(
        coverage=traffic.coverage,
        rate=rate_of(judgement.verdicts),
        findings=[finding for finding in findings if finding.rule in ids],
        skipped=[
            Skipped(rule, str(skip), skip.columns)
            for rule in ids
            if (skip := judgement.skipped.get(rule))
        ],
        findings_hidden=sum(finding.rule not in ids for finding in findings),
        breakdowns=rates,
        telling_breakdowns=telling,
        comparisons=[] if traffic.is_sample else cached_and_fresh(traffic),
        miss_reasons=miss_reasons(traffic),
        unknown_origins=int((~pairs.frame["origin_known"]).sum()),
        missing_bodies=int(
            (
                pairs.hit("request").is_null()
                | pairs.hit("partial")
                | pairs.origin("partial").fill_null(False)
                | pairs.frame["answer_number"].is_null()
                | pairs.where_answer(lambda answer: answer.partial)
                | origin_is_blank
            ).sum()
        ),
        unflagged_requests=int(traffic.rows.filter("selected")["unflagged"].sum()),
        used_model=judge.settings.use_model,
        judgement=judgement,
        split=split_of(judgement, split_at) if split_at else None,
    )
