"""The view of `explain`. It shows users' text, since that is its job."""

from typing import Any

from cachelint.audit.explain import Explanation, Side
from cachelint.common.percentages import NOTHING
from cachelint.log.window import show_time
from cachelint.render.diff import marked_difference
from cachelint.render.rates import basis_phrase
from cachelint.render.view import Block, Cell, Paragraph, Span, Table, Tone, View
from cachelint.render.words import coverage_keys, coverage_line, listing, shortened
from cachelint.request.canonical import Request
from cachelint.request.embedded_json import dump_json

_TONES: dict[str, Tone] = {"wrong": "bad", "unsure": "warn", "correct": "good"}
_GAPS_SHOWN = 30


def explain_view(result: Explanation) -> View:
    hit, origin = result.hit, result.origin
    other = "origin" if result.origin_known else "another hit"
    blocks: list[Block] = [coverage_line(result.coverage), None]
    if origin:
        facts = [_facts(side) for side in (origin, hit)]
        rows: list[list[Cell]] = [
            [name, facts[0][name], _compared(name, facts)] for name in facts[1]
        ]
        blocks += [Table(["", other, "hit"], rows, text_columns=frozenset({0, 1, 2})), None]
    if not result.origin_known:
        blocks += [
            Paragraph(Span("The origin is not in the log. Widen --lookback to find it.", "warn")),
            None,
        ]
    if origin and origin.request and hit.request:
        ends = (origin.window_end, hit.window_end)
        blocks += _compared_texts(
            "Prompt", other, origin.request.prompt_text, hit.request.prompt_text, ends
        )
        rests = [_the_rest(request) for request in (origin.request, hit.request)]
        if rests[0] != rests[1]:
            blocks += _compared_texts(
                "Other turns and settings", other, rests[0], rests[1], (None, None)
            )
    elif hit.request:
        blocks += [
            Paragraph(Span("Question", "strong")),
            Paragraph(shortened(hit.request.question), indent=2),
            None,
        ]
    if answer := result.answer:
        text = " ".join([answer.text, *answer.tool_calls, answer.error]).strip()
        blocks += [
            Paragraph(Span("Answer served", "strong")),
            Paragraph(shortened(text) or "(empty)", indent=2),
            None,
        ]
    blocks += _gap_blocks(hit)
    blocks += _similarity_blocks(result)
    blocks.append(_verdict_line(result.verdict))
    for rule in result.rules:
        blocks.append(
            Paragraph(Span(rule.id, "strong"), f": {rule.summary} Fix: {rule.fix}", indent=2)
        )

    record = {
        "request_id": hit.row["request_id"],
        "origin_id": origin.row["request_id"]
        if origin and result.origin_known
        else hit.row["origin_id"],
        **result.verdict,
        "rules": [rule.id for rule in result.rules],
        "logged_similarity": hit.row["similarity"],
        "similarity_before": result.similarity_before,
        "similarity_after": result.similarity_after,
        "fingerprint": _fingerprint(hit),
        "origin_fingerprint": origin and _fingerprint(origin),
    }
    sides = {
        "hit": _side_keys(hit),
        "origin": origin and _side_keys(origin),
        "origin_known": result.origin_known,
    }
    document = coverage_keys(result.coverage) | record | sides | {"answer": answer and answer.text}
    return View(blocks, document, [record])


def _facts(side: Side) -> dict[str, str]:
    facts = {"request id": side.row["request_id"], "time": show_time(side.row["timestamp"])}
    facts |= {name: value or NOTHING for name, value in side.scope.items()}
    facts["context"] = side.extraction.context[:16] if side.extraction else NOTHING
    return facts | {"fingerprint": _fingerprint(side) or NOTHING}


def _compared(name: str, facts: list[dict[str, str]]) -> Span:
    differs = name not in ("request id", "time") and facts[0][name] != facts[1][name]
    return Span(f"{facts[1][name]} (differs)", "warn") if differs else Span(facts[1][name])


def _fingerprint(side: Side) -> str | None:
    return side.extraction and f"{side.extraction.fingerprint:016x}"


def _compared_texts(
    title: str, other: str, origin: str, hit: str, ends: tuple[int | None, int | None]
) -> list[Block]:
    before, after = marked_difference(origin, hit, ends)
    if origin == hit:
        return [
            Paragraph(Span(f"{title}, the same in both", "strong")),
            Paragraph(*after, indent=2),
            None,
        ]
    return [
        Paragraph(Span(f"{title}: {other}", "strong")),
        Paragraph(*before, indent=2),
        Paragraph(Span(f"{title}: hit", "strong")),
        Paragraph(*after, indent=2),
        None,
    ]


def _the_rest(request: Request) -> str:
    """What `prompt_text` leaves out."""
    parts = []
    for message in request.messages:
        text = [] if message.role in ("system", "user") else [message.text]
        media = [f"media {each[:8]}" for each in message.media]
        if rest := " ".join(filter(None, [*text, *message.tool_traffic, *media, message.extra])):
            parts.append(f"{message.role}: {rest}")
    return " ".join(
        [
            *parts,
            *(f"{name}={dump_json(value)}" for name, value in sorted(request.settings.items())),
        ]
    )


def _gap_blocks(side: Side) -> list[Block]:
    """Under the names that `--part` takes."""
    if side.extraction is None:
        return []
    gaps = [f"{gap} ({role})" for gap, role in side.extraction.roles.items()]
    text = f": {side.workload_name}, with the gaps {listing(gaps, _GAPS_SHOWN)}"
    return [
        Paragraph(Span("Workload", "strong"), text if gaps else f": {side.workload_name}"),
        None,
    ]


def _similarity_blocks(result: Explanation) -> list[Block]:
    parts = []
    if (logged := result.hit.row["similarity"]) is not None:
        parts.append(f"{logged:.3f} in the log")
    if result.similarity_before is not None:
        parts.append(
            f"{result.similarity_before:.3f} before extraction, "
            f"{result.similarity_after:.3f} after ({result.embedder})"
        )
    return [Paragraph(Span("Similarity", "strong"), f": {'; '.join(parts)}"), None] if parts else []


def _verdict_line(verdict: dict[str, Any]) -> Paragraph:
    word, basis = verdict["verdict"], verdict["basis"]
    if basis == "model":
        why = f"a local model gives a {verdict['p_wrong']:.0%} chance that it is wrong"
    elif basis == "answers":
        why = f"an estimate from the log's own answers gives a {verdict['p_wrong']:.0%} chance"
        why += " that it is wrong"
    else:
        why = "nothing settles it" if word == "unsure" else f"basis: {basis_phrase(basis)}"
    kind = f" ({verdict['kind']})" if verdict["kind"] else ""
    return Paragraph(Span("Verdict", "strong"), ": ", Span(word, _TONES[word]), f"{kind}; {why}.")


def _side_keys(side: Side) -> dict[str, Any]:
    return {
        "request_id": side.row["request_id"],
        "timestamp": side.row["timestamp"],
        "scope": side.scope,
        "prompt": side.request and side.request.prompt_text,
        "payload": side.extraction and list(side.extraction.payload),
        "workload": side.extraction and side.extraction.workload,
        "workload_name": side.workload_name,
        "gaps": side.extraction and dict(side.extraction.roles),
        "context": side.extraction and side.extraction.context,
        "window_end": side.window_end,
    }
