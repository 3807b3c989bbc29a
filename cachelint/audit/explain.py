"""`cachelint explain`: why one request got the answer that it did."""

from dataclasses import dataclass, replace
from typing import Any

from cachelint.errors import NoEvidenceError
from cachelint.judge.judge import Judge
from cachelint.judge.pairing import logged_pairs
from cachelint.judge.rule import Rule, Severity, Topic, all_rules
from cachelint.judge.settings import AuditSettings
from cachelint.log.hit_sample import load_around
from cachelint.log.request_ids import find_request
from cachelint.log.source import Coverage, LogSource
from cachelint.log.traffic import Traffic
from cachelint.models.models import Models
from cachelint.request.canonical import Answer, Request
from cachelint.templates.parts import Extraction


@dataclass(frozen=True)
class Side:
    """The hit, or the request that it is compared with."""

    row: dict[str, Any]
    scope: dict[str, str | None]
    request: Request | None
    extraction: Extraction | None
    window_end: int | None
    """In the request's `prompt_text`."""
    workload_name: str | None = None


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
    hits_with_the_id: int = 1
    """Where the id that was asked for is on several hits, this is the latest."""


def explain(
    source: LogSource,
    request_id: str,
    settings: AuditSettings | None = None,
    models: Models | None = None,
) -> Explanation:
    """`request_id` may also be a response id, or any other id that the log has for the request."""
    settings, models = settings or AuditSettings(), models or Models()
    source.columns.require("cache_hit")
    found = find_request(source, request_id)
    if not found.is_hit:
        raise NoEvidenceError(
            f"{request_id} was a miss, so its answer was its own. To explain a hit that it is the "
            "origin of, take one from `cachelint audit --hits hits.parquet`."
        )
    traffic = load_around(source, found.request_id)
    rows = traffic.rows.filter("selected", "cache_hit", request_id=found.request_id)
    # Rules weigh a hit against the others of its workload; the model need read only this one.
    pairs = logged_pairs(traffic)
    wanted = pairs["hit"] == rows["row"][0]
    judge = Judge(traffic, settings, models)
    judgement = judge.explain(pairs.with_columns(for_model=wanted))
    traffic = judge.traffic  # It has the user's corrections to the templates.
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
        answer=None if pair["answer_number"] is None else traffic.answers[pair["answer_number"]],
        verdict={name: verdict[name] for name in ("verdict", "kind", "basis", "cause", "p_wrong")},
        rules=sorted(fired, key=lambda rule: rule.id != verdict["cause"]),
        embedder=settings.embedder if settings.use_model else None,
        similarity_before=None,
        similarity_after=None,
        hits_with_the_id=found.hits_with_the_id,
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
    extraction = traffic.extractions[row["request"]]
    name = traffic.workload_names.get(extraction.workload)
    return Side(row, scope, request, extraction, end, name)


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
