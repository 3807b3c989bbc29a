"""The view of `overlap`: the answer in plain words, the sweep, and a text histogram."""

import math
from itertools import pairwise
from typing import Any

from cachelint.common.percentages import percent, percent_range
from cachelint.judge.rate_words import is_unknown, rate_in_words
from cachelint.judge.rates import Rate
from cachelint.render.rates import (
    RATE_HEADERS,
    basis_phrase,
    beside_the_rate,
    marks_sentence,
    rate_cells,
    wrong_cell,
)
from cachelint.render.savings import saving_keys, saving_notes, saving_phrase
from cachelint.render.view import (
    Block,
    Cell,
    Lines,
    NextCommandWithPolicy,
    Paragraph,
    Span,
    Table,
    Tone,
    View,
)
from cachelint.render.views.closing import Note, next_blocks, note_blocks
from cachelint.render.views.replay import sample_note
from cachelint.render.words import coverage_keys, coverage_line, coverage_warnings, dollars, number
from cachelint.replay.overlap import BIN_EDGES, Overlap, Point, PolicyOverlap

_BAR_WIDTH = 22
# The first bin of each row of the text histogram: finer towards 1, where thresholds lie.
_ROW_STARTS = (0, 20, 30, 35, 40, 43, 45, 46, 47, 48, 49)
_THRESHOLDS_SHOWN = (0.8, 0.9, 0.95, 0.98, 0.99, 1.0)
_THRESHOLDS_ON_A_SCREEN = (0.9, 0.99)


def overlap_view(
    result: Overlap, next_command: NextCommandWithPolicy, verbose: bool = False
) -> View:
    blocks: list[Block] = [
        Paragraph(
            Span(f"{overlap_title(each)}.", "strong"), " ", overlap_sentence(each, result.budget)
        )
        for each in result.policies
    ]
    blocks += [coverage_line(result.coverage), None]
    if verbose:
        for each in result.policies:
            title = Paragraph(Span(overlap_title(each), "strong"), f": {separation(each)}")
            blocks += [title, None, _histogram(each), None, sweep_table(each), None]
    else:
        blocks += [_policies_table(result.policies), None]
    blocks += note_blocks(_notes(result), verbose, "the similarities, and more thresholds")
    blocks += _next_step(result, next_command)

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


def _notes(result: Overlap) -> list[Note]:
    shown = [point for each in result.policies for point in _points(each, _THRESHOLDS_ON_A_SCREEN)]
    texts = [marks_sentence(point.rate for point in shown)]
    if result.coverage.uncached:
        texts += saving_notes(result.policies[0].sweep[0].savings)
    notes = [Note(text, text) for text in texts if text]
    if result.before_sample:
        notes.append(sample_note(result.before_sample))
    return notes


def _next_step(result: Overlap, next_command: NextCommandWithPolicy) -> list[Block]:
    def command(name: str, of: PolicyOverlap, at: Point) -> str:
        is_current = at.threshold == of.policy.threshold
        threshold = None if is_current else at.threshold
        return next_command(name, policy=of.policy.name, threshold=threshold)

    proven = [(each, each.proven) for each in result.policies if each.proven]
    plausible = [(each, each.plausible) for each in result.policies if each.plausible]
    if not (proven or plausible):
        return next_blocks(
            "measure the policies that check more than similarity", next_command("replay")
        )
    best, point = max(proven or plausible, key=lambda pair: pair[1].hit_rate)
    if not proven and point.rate.undecided:
        return next_blocks(
            "label a sample of what it serves, to be sure", command("label", best, point)
        )
    return next_blocks(
        "check that threshold for each model, as CI would", command("gate", best, point)
    )


def overlap_title(result: PolicyOverlap) -> str:
    stage = {"prompt": " (before extraction)", "payload": " (after extraction)"}
    return result.policy.name + stage.get(str(result.policy.embed), "")


def separation(result: PolicyOverlap) -> str:
    if result.auc is None:
        return "no AUC, which needs both correct and wrong matches"
    return f"AUC {result.auc:.3f}, overlap {percent(result.overlap)}"


def overlap_sentence(result: PolicyOverlap, budget: float) -> str:
    limit = f"{budget * 100:g}%"
    if point := result.proven:
        return f"A threshold would do: {_outlook(point)}."
    if (point := result.plausible) and is_unknown(point.rate):
        return (
            f"It is not known whether a threshold would do: at {point.threshold:g}, "
            f"{point.rate.undecided:,} of {point.rate.hits:,} hits are unsure or only estimated."
        )
    if point:
        return (
            f"A threshold may do: {_outlook(point)}. "
            f"More requests or labels are needed to show that this is under {limit}."
        )
    best = _least_wrong(result)
    if best is None:
        return "No threshold serves anything: no request comes near an earlier one."
    is_certain = all(each.rate.at_least > budget for each in result.sweep if each.rate.hits)
    return (
        f"No threshold {'would' if is_certain else 'seems to'} do: even the best "
        f"({best.threshold:g}) leaves {rate_in_words(best.rate)} of hits wrong "
        f"{_evidence(best.rate)}, against a budget of {limit}."
    )


def _outlook(point: Point) -> str:
    rate = point.rate
    outlook = (
        f"at {point.threshold:g}, {rate_in_words(rate)} of hits are wrong {_evidence(rate)}, "
        f"at a hit rate of {percent(point.hit_rate)}"
    )
    if point.savings.usd is not None or point.savings.tokens is not None:
        outlook += f", which saves {saving_phrase(point.savings)}"
    if kinds := beside_the_rate(rate):
        outlook += f". But it serves {kinds} too"
    return outlook


def _evidence(rate: Rate) -> str:
    return f"({percent_range(rate.interval)}; basis: {basis_phrase(rate.basis)})"


def _least_wrong(result: PolicyOverlap) -> Point | None:
    serving = [point for point in result.sweep if point.rate.hits]
    return min(serving, key=lambda point: point.rate.false_positive_rate or 0, default=None)


def _points(result: PolicyOverlap, thresholds: tuple[float, ...]) -> list[Point]:
    """With the policy's own threshold, and the one that the answer names."""
    best = result.proven or result.plausible or _least_wrong(result)
    shown = {*thresholds, result.policy.threshold}
    return [point for point in result.sweep if point.threshold in shown or point is best]


def sweep_table(result: PolicyOverlap) -> Table:
    rows = [_point_cells(result, point) for point in _points(result, _THRESHOLDS_SHOWN)]
    return Table(_sweep_headers(result), rows)


def _policies_table(results: list[PolicyOverlap]) -> Table:
    rows: list[list[Cell]] = [
        ["" if at else result.policy.name, *_point_cells(result, point)]
        for result in results
        for at, point in enumerate(_points(result, _THRESHOLDS_ON_A_SCREEN))
    ]
    return Table(["policy", *_sweep_headers(results[0])], rows, text_columns=frozenset({0, 1}))


def _sweep_headers(result: PolicyOverlap) -> list[str]:
    headers = ["threshold", "hits", "hit\nrate", "wrong", "unsure", *RATE_HEADERS]
    return headers if result.sweep[0].savings.usd is None else [*headers, "saved"]


def _point_cells(result: PolicyOverlap, point: Point) -> list[Cell]:
    is_current = point.threshold == result.policy.threshold
    cells: list[Cell] = [
        f"{point.threshold:g} (now)" if is_current else f"{point.threshold:g}",
        number(point.rate.hits),
        percent(point.hit_rate),
        wrong_cell(point.rate),
        number(point.rate.unsure),
        *rate_cells(point.rate),
    ]
    return cells if result.sweep[0].savings.usd is None else [*cells, dollars(point.savings.usd)]


def _histogram(result: PolicyOverlap) -> Lines:
    series: list[tuple[str, Tone, list[int]]] = [
        ("correct", "good", result.correct),
        ("wrong", "removed", result.wrong),
    ]
    width = _BAR_WIDTH
    if any(result.unsure):
        series.append(("unsure", "warn", result.unsure))
        width //= 2
    bins = list(pairwise([*_ROW_STARTS, len(result.correct)]))
    tallest = max(sum(counts[start:end]) for _, _, counts in series for start, end in bins) or 1
    threshold = result.policy.threshold

    lines: list[list[Cell]] = [
        ["similarity", *(f"{name:>8}".ljust(width + 9) for name, _, _ in series)]
    ]
    for start, end in reversed(bins):
        low, high = BIN_EDGES[start].round(2), BIN_EDGES[end].round(2)
        line: list[Cell] = [f"{low:.2f}-{high:.2f} "]
        for _, tone, counts in series:
            count = sum(counts[start:end])
            bar = "#" * math.ceil(count * width / tallest)
            line += [f"{count:>8,} ", Span(bar.ljust(width), tone)]
        if low <= threshold < high or high == threshold == 1:
            line.append(Span(f" < {threshold:g}", "strong"))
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
