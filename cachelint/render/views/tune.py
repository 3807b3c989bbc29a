"""The view of `tune`."""

from pathlib import Path

from cachelint.common.percentages import NOTHING, percent
from cachelint.gate.check import Outcome
from cachelint.log.window import show_time
from cachelint.render.rates import RATE_HEADERS, rate_cells, rate_keys, rate_phrase
from cachelint.render.view import Block, Cell, Lines, Paragraph, Span, Table, View
from cachelint.render.views.gate import check_keys
from cachelint.render.views.replay import policy_notes
from cachelint.render.words import counted, coverage_keys, coverage_line, coverage_warnings, number
from cachelint.tune.candidates import Candidate
from cachelint.tune.tune import Choice, Tuning

_ROWS = 15


def tune_view(result: Tuning, output: Path, gate_command: str) -> View:
    since = f", from {show_time(result.tested_since)}" if result.tested_since else ""
    split = (
        f"Fitted on the first {counted(result.fitted_on, 'request')}. "
        f"All figures are of the later {result.tested_on:,}{since}."
    )
    hidden = len(result.choices) - _ROWS
    table = Table(
        ["workload", "policy", "req.", "hits", *RATE_HEADERS],
        list(map(_row, result.choices[:_ROWS])),
        f"The largest {_ROWS} of {len(result.choices):,} workloads" if hidden > 0 else "",
        frozenset({0, 1}),
    )
    notes, sentence = _notes(result), _sentence(result, output)
    blocks: list[Block] = [coverage_line(result.coverage), Paragraph(split), None, table, None]
    blocks += [
        *(Paragraph(Span(note, "dim")) for note in notes),
        Paragraph(Span(sentence, "strong")),
    ]
    if result.supported:
        blocks += [Paragraph("Hold every change to it with"), Lines([[f"  {gate_command}"]])]

    records = [
        {"workload": each.name, "policy": _described(each.candidate), "requests": each.requests}
        | (rate_keys(each.rate) if each.rate else {"hits": 0})
        for each in result.choices
    ]
    advice = result.gateway
    document = coverage_keys(result.coverage) | {
        "supported": result.supported,
        "output": str(output) if result.supported else None,
        "max_false_positive_rate": result.budget,
        "summary": sentence,
        "fitted_on": result.fitted_on,
        "later": {"requests": result.tested_on, "since": result.tested_since}
        | rate_keys(result.rate),
        "fingerprint": rate_keys(result.fingerprint_rate),
        "policies_tested": result.policies_tested,
        "workloads": records,
        "checks": list(map(check_keys, result.checks)),
        "gateway_settings": advice
        and {
            "preset": advice.preset.name,
            "setting": advice.preset.threshold_setting,
            "value": advice.preset.in_own_unit(advice.preset.threshold),
            "cosine_similarity": advice.preset.threshold,
            "keeps_budget": advice.keeps_budget,
            "later": rate_keys(advice.later),
        },
        "notes": notes,
    }
    return View(blocks, document, records, warnings=[*coverage_warnings(result.coverage), sentence])


def _row(choice: Choice) -> list[Cell]:
    rate = choice.rate
    figures = [number(rate.hits), *rate_cells(rate)] if rate else ["0", NOTHING, NOTHING]
    return [choice.name, _described(choice.candidate), number(choice.requests), *figures]


def _described(candidate: Candidate) -> str:
    settings = candidate.settings
    if not settings or "cache" in settings:
        return "do not cache" if settings else "fingerprint"
    if candidate.classifier:
        return f"classifier, {settings['confidence']:g} sure"
    name = "verify" if settings["check"] == "verify" else settings.get("embed", "payload")
    return f"{name} at {settings['threshold']:g}"


def _sentence(result: Tuning, output: Path) -> str:
    if not result.supported:
        check = next(each for each in result.checks if each.outcome != Outcome.PASSED)
        return (
            f"The evidence cannot support a budget of {percent(result.budget)}, even for the most "
            f"careful policy, so nothing was written. {check.name}: {check.detail}"
        )
    rate, plain = result.rate, result.fingerprint_rate
    return (
        f"Wrote {output}: {counted(rate.hits, 'hit')} ({percent(rate.hits / result.tested_on)} of "
        f"requests; fingerprint alone gets {plain.hits:,}), at a false-positive rate of "
        f"{rate_phrase(rate)}."
    )


def _notes(result: Tuning) -> list[str]:
    notes = []
    if not result.has_keys:
        notes.append(
            "With no answer keys, only repeats can be shown to be correct. Give --labels "
            "to serve paraphrases too."
        )
    if result.derived_keys is not None:
        notes.append("Requests whose fresh answers were equal were taken to deserve one answer.")
    if result.supported and result.policies_tested > 1:
        notes.append(
            f"{counted(result.policies_tested - 1, 'bolder policy', 'bolder policies')} "
            "did not pass on the later part."
        )
    if (advice := result.gateway) is None:
        return [
            *notes,
            "For the nearest settings of your own cache, name its preset with --policy.",
        ]
    figures = (
        f"{advice.preset.name} alone, set like that, gets {counted(advice.later.hits, 'hit')} "
        f"at {rate_phrase(advice.later)}"
    )
    ending = "." if advice.keeps_budget else ": that is its nearest, and does not keep the budget."
    return [*notes, *policy_notes(advice.preset), figures + ending]
