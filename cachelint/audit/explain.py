"""`cachelint explain`: why one request got the answer that it did."""

from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from cachelint.errors import InputError, NoEvidenceError
from cachelint.judge.judge import Judge
from cachelint.judge.pairs import logged_pairs
from cachelint.judge.rule import Rule, Severity, Topic, all_rules
from cachelint.judge.settings import AuditSettings
from cachelint.log.loading import load_traffic
from cachelint.log.source import Coverage, LogSource
from cachelint.log.traffic import Traffic
from cachelint.models.models import Models
from cachelint.request.canonical import Answer, Request
from cachelint.templates.templates import Extraction


@dataclass(frozen=True)
class Side:
    """The hit, or the request that it is compared with."""

    row: dict[str, Any]
    scope: dict[str, str | None]
    request: Request | None
    extraction: Extraction | None
    window_end: int | None
    """In the request's `prompt_text`."""


@dataclass(frozen=True)
class Explanation:
    coverage: Coverage
    hit: Side
    origin: Side | None
    origin_known: bool
    answer: Answer | None
    verdict: dict[str, Any]
    rules: list[Rule]
    """Those that fired, the cause first."""
    embedder: str | None
    similarity_before: float | None
    similarity_after: float | None


def explain(
    source: LogSource,
    request_id: str,
    settings: AuditSettings | None = None,
    models: Models | None = None,
) -> Explanation:
    settings, models = settings or AuditSettings(), models or Models()
    traffic = load_traffic(source)
    rows = traffic.rows.filter("selected", pl.col("request_id") == request_id)
    if rows.is_empty():
        raise InputError(
            f"There is no request {request_id!r} in {source.name} ({source.selection.window}). "
            "Check the id, or widen --since."
        )
    if not rows["cache_hit"].any():
        served = int((traffic.rows["origin"] == rows["row"][0]).sum())
        raise NoEvidenceError(
            f"{request_id} was a miss, so its answer was its own. It is the origin of {served:,} "
            "hits; explain one of those, from `cachelint audit --hits hits.parquet`."
        )
    # Rules weigh a hit against the others of its workload; the model need read only this one.
    pairs = logged_pairs(traffic)
    wanted = pairs["hit"] == rows.filter("cache_hit")["row"][0]
    judgement = Judge(traffic, settings, models).judge(
        pairs, logged=True, explain=True, model_reads=wanted
    )
    at = wanted.arg_true()[0]
    pair, verdict = pairs.row(at, named=True), judgement.verdicts.row(at, named=True)
    fired = [
        rule
        for rule in all_rules()
        if (outcome := judgement.outcomes.get(rule.id))
        and (outcome.wrong[at] or outcome.unsure[at] or outcome.noted[at])
        # These are about the workload, and not about this hit.
        and not (rule.topic == Topic.WORTH and rule.severity == Severity.NOTE)
        and (rule.order < Rule.LAST_RESORT or rule.id == verdict["cause"])
    ]
    explanation = Explanation(
        coverage=traffic.coverage,
        hit=_side(traffic, pair["hit"], settings, models),
        origin=None if pair["origin"] is None else _side(traffic, pair["origin"], settings, models),
        origin_known=pair["origin_known"],
        answer=None if pair["reply"] is None else traffic.answers[pair["reply"]],
        verdict={name: verdict[name] for name in ("verdict", "kind", "basis", "cause", "p_wrong")},
        rules=sorted(fired, key=lambda rule: rule.id != verdict["cause"]),
        embedder=settings.embedder if settings.use_model else None,
        similarity_before=None,
        similarity_after=None,
    )
    return _with_similarities(explanation, models)


def _side(traffic: Traffic, at: int, settings: AuditSettings, models: Models) -> Side:
    row = traffic.rows.row(at, named=True)
    scope = {name: row[column] for name, column in traffic.scope.items()}
    if row["request"] is None:
        return Side(row, scope, None, None, None)
    request = traffic.requests[row["request"]]
    end = (
        models.token_window(settings.embedder).end(request.prompt_text)
        if settings.use_model and settings.embedder
        else None
    )
    return Side(row, scope, request, traffic.extractions[row["request"]], end)


def _with_similarities(explanation: Explanation, models: Models) -> Explanation:
    texts = [
        (side.request.prompt_text, side.extraction.text)
        for side in (explanation.hit, explanation.origin)
        if side and side.request and side.extraction
    ]
    if len(texts) < 2 or not explanation.embedder:
        return explanation
    vectors = models.embedder(explanation.embedder).embed([*texts[0], *texts[1]])
    before, after = (vectors[:2] * vectors[2:]).sum(axis=1).clip(-1, 1).tolist()
    return replace(explanation, similarity_before=before, similarity_after=after)
