"""The view of `explain`. It shows users' text, since that is its job."""

from typing import Any

from cachelint.audit.comparison.requests import Comparison, compare
from cachelint.audit.explain import Explanation, Side
from cachelint.common.percentages import NOTHING
from cachelint.log.window import show_time
from cachelint.render.diff import folded_text, part_blocks, text_blocks
from cachelint.render.rates import basis_phrase
from cachelint.render.view import Block, Cell, Paragraph, Span, Table, Tone, View
from cachelint.render.words import coverage_keys, coverage_line, listing
from cachelint.text.passages import pieces

_TONES: dict[str, Tone] = {"wrong": "bad", "unsure": "warn", "correct": "good"}
_GAPS_SHOWN = 30
_UNCHANGED_PARTS_NAMED = 8
_WORDS_AROUND_THE_WINDOW = 6


def explain_view(result: Explanation, verbose: bool = False) -> View:
    """With `verbose`, no text is folded, and the parts that do not differ are shown too."""
    hit, origin = result.hit, result.origin
    comparison = _comparison(origin, hit)
    blocks: list[Block] = [coverage_line(result.coverage), None, _verdict_line(result.verdict)]
    for rule in result.rules:
        blocks.append(
            Paragraph(Span(rule.id, "strong"), f": {rule.summary} Fix: {rule.fix}", indent=2)
        )
    blocks.append(None)
    if not result.origin_known:
        advice = "The origin is not in the log. Widen --lookback to find it."
        blocks += [Paragraph(Span(advice, "warn")), None]
    other = "origin" if result.origin_known else "another hit"
    if comparison:
        blocks += _comparison_blocks(comparison, other, verbose)
    elif hit.request:
        blocks += _titled_text("Question", hit.request.question, verbose)
    if answer := result.answer:
        text = " ".join([answer.text, *answer.tool_calls, answer.error]).strip()
        blocks += _titled_text("Answer served", text or "(empty)", verbose)
    if origin:
        blocks += [_facts_table(origin, hit, other), None]
    blocks += _window_blocks(origin, hit)
    blocks += _similarity_blocks(result)
    blocks.append(_gaps_line(hit))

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
        "differences": comparison and _difference_keys(comparison),
    }
    document = coverage_keys(result.coverage) | record | sides | {"answer": answer and answer.text}
    return View(blocks, document, [record])


def _facts_table(origin: Side, hit: Side, other: str) -> Table:
    facts = [_facts(side) for side in (origin, hit)]
    rows: list[list[Cell]] = [[name, facts[0][name], _compared(name, facts)] for name in facts[1]]
    return Table(["", other, "hit"], rows, text_columns=frozenset({0, 1, 2}))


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


def _comparison(origin: Side | None, hit: Side) -> Comparison | None:
    if origin and origin.request and origin.extraction and hit.request and hit.extraction:
        return compare(origin.request, hit.request, origin.extraction, hit.extraction)
    return None


def _comparison_blocks(comparison: Comparison, other: str, verbose: bool) -> list[Block]:
    shown = comparison.questions + comparison.other_differences
    if verbose:
        shown += comparison.unchanged
    blocks = [block for part in shown for block in part_blocks(part, (other, "hit"), not verbose)]
    if comparison.unchanged and not verbose:
        titles = listing([part.title for part in comparison.unchanged], _UNCHANGED_PARTS_NAMED)
        blocks.append(Paragraph(Span(f"The same in both (--verbose shows it): {titles}.", "dim")))
    return [*blocks, None]


def _difference_keys(comparison: Comparison) -> list[dict[str, Any]]:
    return [
        {
            "kind": part.kind,
            "title": part.title,
            "origin": part.cached_text,
            "hit": part.new_text,
            "note": part.note or None,
        }
        for part in comparison.parts
        if part.differs
    ]


def _titled_text(title: str, text: str, verbose: bool) -> list[Block]:
    return [Paragraph(Span(title, "strong")), *text_blocks(folded_text(text, not verbose)), None]


def _window_blocks(origin: Side | None, hit: Side) -> list[Block]:
    """Where an embedder that is given the whole prompt stops."""
    if hit.request is None or hit.window_end is None:
        return []
    prompt = hit.request.prompt_text
    read, unread = pieces(prompt[: hit.window_end]), pieces(prompt[hit.window_end :])
    summary = f": the last {len(unread):,} words of the hit's prompt lie beyond it."
    other_prompt = origin.request.prompt_text if origin and origin.request else ""
    if other_prompt != prompt and other_prompt.startswith(prompt[: hit.window_end]):
        summary += " So does every difference between the two prompts."
    before = " ".join("".join(read[-_WORDS_AROUND_THE_WINDOW:]).split())
    after = " ".join("".join(unread[:_WORDS_AROUND_THE_WINDOW]).split())
    mark = Span(" <the embedder stops reading here> ", "warn")
    return [
        Paragraph(Span("The embedder's window", "strong"), summary),
        Paragraph(f"... {before}", mark, f"{after} ...", indent=2),
    ]


def _gaps_line(side: Side) -> Paragraph | None:
    """Under the names that `--part` takes."""
    if side.extraction is None:
        return None
    text = f": {side.workload_name}"
    if gaps := [f"{gap} ({role})" for gap, role in side.extraction.roles.items()]:
        text += f", with the gaps {listing(gaps, _GAPS_SHOWN)}"
    return Paragraph(Span("Workload", "strong"), text)


def _similarity_blocks(result: Explanation) -> list[Block]:
    parts = []
    if (logged := result.hit.row["similarity"]) is not None:
        parts.append(f"{logged:.3f} in the log")
    if result.similarity_before is not None:
        parts.append(
            f"{result.similarity_before:.3f} before extraction, "
            f"{result.similarity_after:.3f} after ({result.embedder})"
        )
    return [Paragraph(Span("Similarity", "strong"), f": {'; '.join(parts)}")] if parts else []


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
