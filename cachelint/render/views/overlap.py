"""The view of `overlap`: a text histogram, the sweep, and the answer in plain words."""

from typing import Any

from cachelint.common.percentages import percent, percent_range
from cachelint.render.rates import RATE_HEADERS, basis_phrase, rate_cells
from cachelint.render.savings import saving_keys, saving_notes, saving_phrase
from cachelint.render.view import Block, Cell, Lines, Paragraph, Span, Table, Tone, View
from cachelint.render.views.replay import sample_note
from cachelint.render.words import coverage_keys, coverage_line, coverage_warnings, dollars, number
from cachelint.replay.overlap import BIN_EDGES, Overlap, Point, PolicyOverlap

_BAR_WIDTH = 22
# The first bin of each row of the text histogram: finer towards 1, where thresholds lie.
_ROW_STARTS = (0, 20, 30, 35, 40, 43, 45, 46, 47, 48, 49)
_THRESHOLDS_SHOWN = (0.8, 0.9, 0.95, 0.98, 0.99, 1.0)


def overlap_view(result: Overlap) -> View:
    blocks: list[Block] = [coverage_line(result.coverage)]
    if result.before_sample:
        blocks.append(Paragraph(Span(sample_note(result.before_sample), "dim")))
    if result.coverage.uncached:
        notes = saving_notes(result.policies[0].sweep[0].savings)
        blocks += [Paragraph(Span(note, "dim")) for note in notes]
    for each in result.policies:
        blocks += [
            None,
            Paragraph(Span(overlap_title(each), "strong"), f": {separation(each)}"),
            None,
            _histogram(each),
            None,
            sweep_table(each),
            None,
            Paragraph(Span(overlap_sentence(each, result.budget), "strong")),
        ]
    policies = [
        {
            "name": each.policy.name,
            "threshold": each.policy.threshold,
            "auc": each.auc,
            "overlap": each.overlap,
            "summary": overlap_sentence(each, result.budget),
            "safe_threshold": each.proven and each.proven.threshold,
            "sweep": list(map(_point_keys, each.sweep)),
            "histogram": {
                "edges": BIN_EDGES.round(2).tolist(),
                "correct": each.correct,
                "wrong": each.wrong,
                "unsure": each.unsure,
            },
        }
        for each in result.policies
    ]
    records = [
        {"name": each.policy.name} | _point_keys(point)
        for each in result.policies
        for point in each.sweep
    ]
    document = coverage_keys(result.coverage) | {
        "max_false_positive_rate": result.budget,
        "before_sample": result.before_sample,
        "policies": policies,
    }
    return View(blocks, document, records, warnings=coverage_warnings(result.coverage))


def overlap_title(result: PolicyOverlap) -> str:
    stage = {"prompt": " (before extraction)", "payload": " (after extraction)"}
    return result.policy.name + stage.get(str(result.policy.embed), "")


def separation(result: PolicyOverlap) -> str:
    if result.auc is None:
        return "no AUC, which needs both correct and wrong matches"
    return f"AUC {result.auc:.3f}, overlap {percent(result.overlap)}"


def overlap_sentence(result: PolicyOverlap, budget: float) -> str:
    limit = f"{budget * 100:g}%"
    if point := result.proven or result.plausible:
        figures = (
            f"{percent(point.rate.false_positive_rate)} of hits are wrong "
            f"({percent_range(point.rate.interval)}; basis: {basis_phrase(point.rate.basis)}), "
            f"at a hit rate of {percent(point.hit_rate)}"
        )
        if point.savings.usd is not None or point.savings.tokens is not None:
            figures += f", which saves {saving_phrase(point.savings)}"
        if result.proven:
            return f"A threshold would do: at {point.threshold:g}, {figures}."
        return (
            f"A threshold may do: at {point.threshold:g}, {figures}. "
            f"More requests or labels are needed to show that this is under {limit}."
        )
    serving = [point for point in result.sweep if point.rate.hits]
    if not serving:
        return "No threshold serves anything: no request comes near an earlier one."
    best = min(serving, key=lambda point: point.rate.false_positive_rate or 0)
    return (
        f"No threshold would do: even the best ({best.threshold:g}) leaves "
        f"{percent(best.rate.false_positive_rate)} of hits "
        f"wrong ({percent_range(best.rate.interval)}; basis: "
        f"{basis_phrase(best.rate.basis)}), against a budget of {limit}."
    )


def sweep_table(result: PolicyOverlap) -> Table:
    current = result.policy.threshold
    best = result.proven or result.plausible
    shown = {*_THRESHOLDS_SHOWN, current, best.threshold if best else current}
    has_cost = result.sweep[0].savings.usd is not None
    headers = ["threshold", "hits", "hit\nrate", "wrong", "unsure", *RATE_HEADERS]
    return Table(
        [*headers, "saved"] if has_cost else headers,
        [
            [
                f"{point.threshold:g}{' (now)' * (point.threshold == current)}",
                number(point.rate.hits),
                percent(point.hit_rate),
                number(point.rate.wrong),
                number(point.rate.unsure),
                *rate_cells(point.rate),
                *([dollars(point.savings.usd)] if has_cost else []),
            ]
            for point in result.sweep
            if point.threshold in shown
        ],
    )


def _histogram(result: PolicyOverlap) -> Lines:
    ends = (*_ROW_STARTS[1:], len(result.correct))
    series: list[tuple[str, Tone, list[int]]] = [
        ("correct", "good", result.correct),
        ("wrong", "removed", result.wrong),
    ]
    series += [("unsure", "warn", result.unsure)] * any(result.unsure)
    width = _BAR_WIDTH if len(series) == 2 else _BAR_WIDTH // 2
    rows = [
        [sum(counts[start:end]) for _, _, counts in series]
        for start, end in zip(_ROW_STARTS, ends, strict=True)
    ]
    tallest = max(1, *map(max, rows))
    lines: list[list[Cell]] = [
        ["similarity", *(f"{name:>8}".ljust(width + 9) for name, _, _ in series)]
    ]
    for start, end, row in reversed(list(zip(_ROW_STARTS, ends, rows, strict=True))):
        low, high = BIN_EDGES[start].round(2), BIN_EDGES[end].round(2)
        line: list[Cell] = [f"{low:.2f}-{high:.2f} "]
        for count, (_, tone, _) in zip(row, series, strict=True):
            line += [f"{count:>8,} ", Span(("#" * -(-count * width // tallest)).ljust(width), tone)]
        if low <= result.policy.threshold < high or high == result.policy.threshold == 1:
            line.append(Span(f" < {result.policy.threshold:g}", "strong"))
        lines.append(line)
    return Lines(lines)


def _point_keys(point: Point) -> dict[str, Any]:
    rate = point.rate
    return {
        "threshold": point.threshold,
        "hits": rate.hits,
        "wrong_hits": rate.wrong,
        "mismatched_hits": rate.mismatched,
        "unsure_hits": rate.unsure,
        "hit_rate": point.hit_rate,
        "false_positive_rate": rate.false_positive_rate,
        "interval": rate.interval,
        "basis": rate.basis,
        **saving_keys(point.savings),
    }
