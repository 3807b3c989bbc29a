"""The view of `tune`."""

from pathlib import Path
from typing import Any, NamedTuple

from cachelint.common.percentages import NOTHING, percent
from cachelint.gate.check import Outcome
from cachelint.log.window import show_time
from cachelint.render.rates import RATE_HEADERS, rate_cells, rate_keys, rate_phrase
from cachelint.render.savings import saving_keys, saving_notes, saving_phrase
from cachelint.render.view import Block, Cell, Lines, NextCommand, Paragraph, Span, Table, View
from cachelint.render.views.gate import check_keys
from cachelint.render.views.replay import policy_notes, stand_in_notes
from cachelint.render.words import (
    counted,
    coverage_keys,
    coverage_line,
    coverage_warnings,
    listing,
    number,
)
from cachelint.tune.candidates import Candidate
from cachelint.tune.gateway_advice import GatewayAdvice
from cachelint.tune.proposal import Proposal
from cachelint.tune.tune import TunedWorkload, Tuning

_ROWS = 15


class Paths(NamedTuple):
    policy: Path
    candidate: Path
    labels: Path | None


def tune_view(result: Tuning, paths: Paths, command: NextCommand) -> View:
    since = f", from {show_time(result.tested_since)}" if result.tested_since else ""
    split = (
        f"Fitted on the first {counted(result.fitted_on, 'request')}. "
        f"The figures are of a test on the later {result.tested_on:,}{since}."
    )
    hidden = len(result.choices) - _ROWS
    table = Table(
        ["workload", "policy", "req.", "hits", *RATE_HEADERS],
        list(map(_row, result.choices[:_ROWS])),
        f"The largest {_ROWS} of {len(result.choices):,} workloads" if hidden > 0 else "",
        frozenset({0, 1}),
    )
    notes, sentence = _notes(result), _sentence(result, paths.policy)
    blocks: list[Block] = [coverage_line(result.coverage), Paragraph(split), None, table, None]
    blocks += [Paragraph(Span(note, "dim")) for note in notes]
    blocks.append(Paragraph(Span(sentence, "strong")))
    if result.supported:
        gate = _gate_command(command, paths.policy, paths.labels, result.budget)
        blocks += [Paragraph("Hold every change to it with"), Lines([[f"  {gate}"]])]
    warnings = [*coverage_warnings(result.coverage), sentence]

    candidate = None
    if result.proposal:
        candidate = _candidate_keys(result, result.proposal, paths, command)
        commands = list(filter(None, [candidate["label_command"], candidate["gate_command"]]))
        lines = Lines([[f"  {each}"] for each in commands])
        blocks += [None, Paragraph(Span(candidate["summary"], "strong")), lines]
        warnings += [candidate["summary"], *commands]

    records = [
        {"workload": each.name, "policy": _advice(each), "requests": each.requests}
        | (rate_keys(each.rate) if each.rate else {"hits": 0})
        for each in result.choices
    ]
    later = {"requests": result.tested_on, "since": result.tested_since}
    document = coverage_keys(result.coverage) | {
        "supported": result.supported,
        "output": str(paths.policy) if result.supported else None,
        "max_false_positive_rate": result.budget,
        "summary": sentence,
        "fitted_on": result.fitted_on,
        "refitted": result.is_refitted,
        "later": later | rate_keys(result.rate) | saving_keys(result.savings),
        "fingerprint": rate_keys(result.fingerprint_rate),
        "policies_tested": result.policies_tested,
        "workloads": records,
        "checks": list(map(check_keys, result.checks)),
        "gateway_settings": result.gateway and _gateway_keys(result.gateway),
        "candidate": candidate,
        "notes": notes,
    }
    return View(blocks, document, records, warnings=warnings)


def _gate_command(command: NextCommand, policy: Path, labels: Path | None, budget: float) -> str:
    flags = ["--policy", str(policy), "--max-false-positive-rate", f"{budget:g}"]
    return command("gate", *flags, *(["--labels", str(labels)] if labels else []))


def _gateway_keys(advice: GatewayAdvice) -> dict[str, Any]:
    threshold = advice.preset.threshold
    return {
        "preset": advice.preset.name,
        "setting": advice.preset.threshold_setting or "threshold",
        "value": advice.preset.in_own_unit(threshold) if advice.keeps_budget else None,
        "cosine_similarity": threshold if advice.keeps_budget else None,
        "keeps_budget": advice.keeps_budget,
        "later": rate_keys(advice.later),
    }


def _candidate_keys(
    result: Tuning, proposal: Proposal, paths: Paths, command: NextCommand
) -> dict[str, Any]:
    names = {each.workload: each.name for each in result.choices}
    ways = {names.get(key, key): _described(each) for key, each in proposal.choice.items()}
    labels = paths.labels or Path("labels.csv")
    label_command = None
    if proposal.outcome == Outcome.UNDECIDED:
        flags = ["--policy", str(paths.candidate), "--count", str(proposal.labels_needed)]
        flags += ["--labels" if paths.labels else "--output", str(labels)]
        label_command = command("label", *flags)
    to_read = labels if label_command else paths.labels
    return {
        "output": str(paths.candidate),
        "workloads": [{"workload": name, "policy": way} for name, way in ways.items()],
        "outcome": proposal.outcome,
        "requests": proposal.requests,
        **rate_keys(proposal.rate),
        "estimated_false_positive_rate": proposal.estimated_rate,
        **saving_keys(proposal.savings),
        "summary": _candidate_sentence(proposal, ways, paths.candidate, result.budget),
        "label_command": label_command,
        "gate_command": _gate_command(command, paths.candidate, to_read, result.budget),
    }


def _candidate_sentence(proposal: Proposal, ways: dict[str, str], path: Path, budget: float) -> str:
    hits = proposal.rate.hits
    sentence = (
        f"The best candidate beside the fingerprint is in {path}: "
        f"{listing([f'{name} ({way})' for name, way in ways.items()], 4)}. On the whole log it "
        f"gets {counted(hits, 'hit')} ({percent(hits / proposal.requests)} of requests), and "
        f"saves {saving_phrase(proposal.savings)}."
    )
    if proposal.outcome == Outcome.PASSED:
        return (
            f"{sentence} It passes the gate, at {rate_phrase(proposal.rate)}. Deploy it, and hold "
            "every change to it with"
        )
    if proposal.outcome == Outcome.FAILED:
        return f"{sentence} But it fails the gate, so do not deploy it. To see why, run"
    return (
        f"{sentence} The judge's rough estimate is {percent(proposal.estimated_rate)} wrong, which "
        f"proves nothing. To prove {percent(budget)}, label a sample, and then run the gate:"
    )


def _row(choice: TunedWorkload) -> list[Cell]:
    rate = choice.rate
    figures = [number(rate.hits), *rate_cells(rate)] if rate else ["0", NOTHING, NOTHING]
    return [choice.name, _advice(choice), number(choice.requests), *figures]


def _advice(choice: TunedWorkload) -> str:
    return "unknown: cut in the log" if choice.is_cut_in_log else _described(choice.candidate)


def _described(candidate: Candidate) -> str:
    settings = candidate.settings
    if "cache" in settings:
        return "do not cache"
    words = [_matching(candidate)]
    if slots := settings.get("ignore_slots"):
        words.append(f"ignoring {counted(len(slots), 'slot')}")
    if documents := settings.get("documents"):
        words.append({"set": "documents in any order", "ignore": "any documents"}[documents])
    return ", ".join(words)


def _matching(candidate: Candidate) -> str:
    settings = candidate.settings
    if candidate.classifier:
        return f"classifier, {settings['confidence']:g} sure"
    if "threshold" not in settings:
        return "fingerprint"
    name = "verify" if settings["check"] == "verify" else settings.get("embed", "payload")
    return f"{name} at {settings['threshold']:g}"


def _sentence(result: Tuning, output: Path) -> str:
    if result.is_cut_in_log:
        return (
            f"The log lacks part of the requests, so no policy can be tested on it, and {output} "
            f"was not written. {result.coverage.gateway.cut_advice}"
        )
    if not result.supported:
        check = next(each for each in result.checks if each.outcome != Outcome.PASSED)
        return (
            f"The evidence cannot support a budget of {percent(result.budget)}, even for the most "
            f"careful policy, so {output} was not written. {check.name}: {check.detail}"
        )
    rate, plain = result.rate, result.fingerprint_rate
    return (
        f"Wrote {output}: {counted(rate.hits, 'hit')} ({percent(rate.hits / result.tested_on)} of "
        f"requests; fingerprint alone gets {plain.hits:,}), at a false-positive rate of "
        f"{rate_phrase(rate)}. That saves {saving_phrase(result.savings)}."
    )


def _notes(result: Tuning) -> list[str]:
    if result.is_cut_in_log:
        return []
    notes = []
    if cut := [each.name for each in result.choices if each.is_cut_in_log]:
        notes.append(f"Tune again once the log has the requests of {listing(cut)} whole.")
    if not result.has_keys:
        notes.append("With no answer keys, only repeats can be shown to be correct.")
        if not result.proposal:
            notes.append(
                "No bolder candidate looked safe."
                if result.sought_proposal
                else "Drop --no-model for a candidate that serves paraphrases, or give --labels."
            )
    if result.derived_keys is not None:
        notes.append("Requests whose fresh answers were equal were taken to deserve one answer.")
    if result.policies_tested > 1:
        notes.append(
            f"{counted(result.policies_tested - 1, 'bolder policy', 'bolder policies')} "
            "did not pass on the later part."
        )
    if result.is_refitted:
        total = result.fitted_on + result.tested_on
        notes.append(f"After the test, the policy was refitted on all {total:,} requests.")
    if result.coverage.uncached:
        notes += saving_notes(result.savings)
    if result.gateway:
        return [*notes, *_own_cache_notes(result.gateway)]
    if not result.coverage.uncached:
        notes.append("For the nearest settings of your own cache, name it with --policy.")
    return notes


def _own_cache_notes(advice: GatewayAdvice) -> list[str]:
    policy = advice.preset
    has_threshold = policy.check not in ("fingerprint", "identical")
    figures = f"gets {counted(advice.later.hits, 'hit')} at {rate_phrase(advice.later)}"
    if not advice.keeps_budget:
        if has_threshold:
            figures = f"at any threshold. At the strictest that was tried, it {figures}"
        else:
            figures = f"and has no threshold to set. It {figures}"
        verdict = f"{policy.name} alone is not shown to keep the budget {figures}."
        return [*stand_in_notes(policy), verdict]
    setting = "which has no threshold to set"
    if has_threshold:
        setting = f"with a threshold of {policy.in_own_unit(policy.threshold):g}"
    return [*policy_notes(policy), f"{policy.name} alone, {setting}, {figures}."]
