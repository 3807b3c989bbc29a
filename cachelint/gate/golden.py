"""Pairs that must, and must not, share an answer."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import orjson
import polars as pl

from cachelint.common.percentages import percent
from cachelint.errors import InputError
from cachelint.gate.check import Check, Outcome, passes_if
from cachelint.judge.judge import Judge
from cachelint.judge.settings import AuditSettings
from cachelint.log.files.tables import format_by_name, read_table
from cachelint.log.loading import read_batches
from cachelint.log.schema.casts import cast
from cachelint.log.schema.fields import FIELDS, SCOPE_FIELDS, Kind
from cachelint.log.source import Coverage
from cachelint.log.traffic import Traffic
from cachelint.log.unreadable import Unreadable
from cachelint.log.window import Window
from cachelint.models.models import Models
from cachelint.pipeline.policy import Policy
from cachelint.replay.trial import Trial
from cachelint.templates.templates import Templates

STARTER = "@starter"
_MUST_SHARE = {
    **dict.fromkeys(("correct", "same", "share", "hit", "true", "yes", "1"), True),
    **dict.fromkeys(("wrong", "different", "miss", "false", "no", "0"), False),
}
_TEXT_HEADERS = (("cached", "a", "text_a", "text_1"), ("incoming", "b", "text_b", "text_2"))
_CASE = "case:name"
_SOME_TIME = datetime(2026, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class Case:
    name: str
    cached: dict[str, Any]
    incoming: dict[str, Any]
    must_share: bool


def read_cases(path: Path) -> list[Case]:
    file = Path(__file__).with_name("starter.jsonl") if str(path) == STARTER else path
    is_json = (format_by_name(file.name) or "").startswith("json")
    kinds: dict[str, Kind] = dict.fromkeys(_TEXT_HEADERS[0] + _TEXT_HEADERS[1], "body")
    table = read_table(
        file, kinds | {"case": "text", "verdict": "text"}, *_TEXT_HEADERS, ["verdict"]
    )
    cached, incoming = (
        next(name for name in names if name in table.columns) for names in _TEXT_HEADERS
    )
    cases = []
    for number, row in enumerate(table.iter_rows(named=True), 1):
        name = row.get("case") or f"case {number}"
        must_share = _MUST_SHARE.get((row["verdict"] or "").lower())
        sides = [_side(row[each], is_json) for each in (cached, incoming)]
        if must_share is None or not all(side.get("request") for side in sides):
            raise InputError(
                f"{path}: {name} needs two requests and a verdict of wrong or correct."
            )
        cases.append(Case(name, sides[0], sides[1], must_share))
    return cases


def _side(text: str | None, is_json: bool) -> dict[str, Any]:
    if is_json and text and text.startswith('{"'):
        return dict(orjson.loads(text))
    return {"request": text and text.strip()}


def golden_checks(
    cases: list[Case],
    policy: Policy,
    settings: AuditSettings,
    models: Models,
    max_missed: float,
    waived: Collection[str],
) -> Iterator[Check]:
    if not cases:
        yield Check("golden", Outcome.UNDECIDED, "The golden set is empty.")
        return
    if policy.vector_column or any(each.check == "adaptive" for each in policy.variants):
        raise InputError(
            "Golden pairs have no logged vectors and no history. Use another policy or --embedder."
        )
    served = _served(cases, policy, settings, models)
    wrongly_shared = [
        case.name for at, case in enumerate(cases) if at in served and not case.must_share
    ]
    missed = [case.name for at, case in enumerate(cases) if at not in served and case.must_share]
    paraphrases = sum(case.must_share for case in cases)

    faults = [name for name in wrongly_shared if name not in waived]
    must_differ = len(cases) - paraphrases
    detail = f"{len(wrongly_shared):,} of {must_differ:,} pairs that must not share an answer did"
    if let_through := len(wrongly_shared) - len(faults):
        detail += f" ({let_through:,} waived)"
    yield Check("golden", passes_if(not faults), f"{detail}.", len(faults), 0, faults)
    if paraphrases:
        share = len(missed) / paraphrases
        detail = f"{len(missed):,} of {paraphrases:,} pairs that should share an answer did not"
        detail += f", against a budget of {percent(max_missed)}." if max_missed < 1 else "."
        yield Check(
            "golden-missed", passes_if(share <= max_missed), detail, share, max_missed, missed
        )


def never_serves(
    cases: list[Case], policy: Policy, settings: AuditSettings, models: Models
) -> bool:
    """Such a policy would pass any golden set. Each request is sent twice to find out."""
    repeats = [
        Case(case.name, side, side, must_share=True)
        for case in cases
        for side in (case.cached, case.incoming)
    ]
    return not _served(repeats, policy, settings, models)


def _served(cases: list[Case], policy: Policy, settings: AuditSettings, models: Models) -> set[int]:
    """The indices of the cases whose two requests share an answer."""
    traffic = _as_traffic(cases, policy)
    judge = Judge(traffic, replace(settings, labels=None), models)
    # Templates learned from the cases would make each one's outcome depend on the others.
    trial = Trial(
        replace(policy, templates=policy.templates or Templates(), capacity=0), judge, apart=_CASE
    )
    return set(traffic.rows[_CASE].gather(trial.run().pairs["hit"]))


def _as_traffic(cases: list[Case], policy: Policy) -> Traffic:
    texts = _as_table(cases, policy)
    others = [name for name in texts.columns if name not in (*FIELDS, _CASE)]
    fields = [
        cast(pl.col(name), pl.String(), kind)[0].alias(name)
        for name, kind in FIELDS.items()
        if name in texts.columns
    ]
    table = texts.select(
        *fields,
        *(pl.selectors.by_name(name).alias(f"column:{name}") for name in others),
        pl.col(_CASE).cast(pl.Int64),
        selected=True,
    ).with_columns(cache_hit=False)
    # A request with no time of its own takes that of the other in its case.
    given = pl.col("timestamp") if "timestamp" in table.columns else pl.lit(None)
    table = table.with_columns(timestamp=pl.coalesce(given, given.max().over(_CASE), _SOME_TIME))
    scope = {name: name for name in SCOPE_FIELDS if name in table.columns}
    scope |= {name: f"column:{name}" for name in others}
    traffic = read_batches(
        [table],
        scope,
        lambda requests, hits: Coverage("the golden set", Window(), (), requests, hits),
        Unreadable(),
        keep_bodies=True,
    )
    assert traffic
    if len(blank := traffic.rows.filter(pl.col("request").is_null())):
        raise InputError(
            f"The golden case {blank['request_id'][0]} has a blank request. Fill it in."
        )
    return traffic


def _as_table(cases: list[Case], policy: Policy) -> pl.DataFrame:
    """Two rows a case, as a log would have them, with every value as text."""
    records = []
    for number, case in enumerate(cases):
        for role, side in (("cached", case.cached), ("incoming", case.incoming)):
            ours = {"request_id": f"{case.name} ({role})", _CASE: number}
            values = {"model": _model_of(side)} | side | ours
            records.append({name: _text(value) for name, value in values.items()})
    given = [name for record in records for name in record]
    scope = policy.scope if isinstance(policy.scope, tuple) else ()
    table = pl.from_dicts(records, dict.fromkeys([*given, "answer", *scope], pl.String))
    return table.rename({"request": "request_body", "answer": "response_body"})


def _model_of(side: dict[str, Any]) -> Any:
    return side["request"].get("model") if isinstance(side["request"], dict) else None


def _text(value: Any) -> str | None:
    return value if value is None or isinstance(value, str) else orjson.dumps(value).decode()
