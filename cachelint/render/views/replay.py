"""The view of `replay`."""

from typing import Any

from cachelint.common.percentages import percent
from cachelint.judge.rate_words import ESTIMATE_MARK
from cachelint.pipeline.policy import Policy
from cachelint.render.rates import (
    RATE_HEADERS,
    basis_phrase,
    marks_sentence,
    rate_cells,
    wrong_cell,
)
from cachelint.render.savings import advice_keys, saving_keys, saving_notes
from cachelint.render.view import Block, Cell, NextCommandWithPolicy, Paragraph, Table, View
from cachelint.render.views.closing import Note, note_blocks, skipped_rules_note
from cachelint.render.views.replay_verdict import next_step, policy_line, verdict_blocks
from cachelint.render.words import (
    counted,
    coverage_keys,
    coverage_line,
    coverage_warnings,
    dollars,
    listing,
    number,
)
from cachelint.replay.advice import advice_from
from cachelint.replay.replay import Figures, PolicyResult, Replay
from cachelint.replay.saved_policy import borrows_templates

_MODELS_SHOWN = 10
_CLOSE_TO_THE_LOG = 0.98


def replay_view(
    result: Replay,
    budget: float,
    next_command: NextCommandWithPolicy,
    is_saved: bool = False,
    verbose: bool = False,
) -> View:
    advice = advice_from(result, budget)
    notes = _notes(result)
    borrowing = [each.policy.name for each in result.policies if borrows_templates(each.policy)]
    if borrowing and not is_saved:
        notes.append(templates_note(borrowing))
    if result.skipped_rules:
        notes.append(skipped_rules_note(result.skipped_rules))
    overall = [(each.policy.name, each.overall) for each in result.policies]

    blocks = [*verdict_blocks(result, advice), coverage_line(result.coverage), None]
    blocks += [policies_table(overall), None]
    if verbose:
        blocks += [*map(policy_line, result.policies), None, *_tables_by_model(result)]
    marks = _marks_sentence(result)
    legend = [Note(marks, marks)] if marks else []
    has_models = len(result.policies[0].by_model) > 1
    folded = "each model and the notes" if has_models else "the notes"
    blocks += note_blocks(legend + notes, verbose, folded)
    blocks += next_step(result, advice, next_command)

    records = [
        {"name": each.policy.name, "model": model} | figure_keys(figures)
        for each in result.policies
        for model, figures in [("(all)", each.overall), *each.by_model.items()]
    ]
    texts = [note.text for note in notes]
    document = coverage_keys(result.coverage) | {
        "policies": list(map(_policy_keys, result.policies)),
        "not_replayed": result.not_replayed,
        "notes": texts,
        "advice": advice_keys(advice) if result.coverage.uncached else None,
    }
    return View(blocks, document, records, warnings=[*coverage_warnings(result.coverage), *texts])


def _policy_keys(result: PolicyResult) -> dict[str, Any]:
    models = [{"model": model} | figure_keys(figures) for model, figures in result.by_model.items()]
    return {
        "name": result.policy.name,
        "embedder": result.policy.embedder,
        "threshold": result.policy.threshold,
        "stands_in_for": _stood_in_for(result.policy) or None,
        "verifier_calls": result.verifier_calls,
        "verifier_cost_usd": result.verifier_cost_usd,
        **figure_keys(result.overall),
        "models": models,
    }


def _tables_by_model(result: Replay) -> list[Block]:
    first = result.policies[0].by_model
    if len(first) == 1:
        return []
    models = sorted(first, key=lambda model: (-first[model].rate.wrong, -first[model].requests))
    blocks: list[Block] = []
    for model in models[:_MODELS_SHOWN]:
        rows = [(each.policy.name, each.by_model[model]) for each in result.policies]
        title = f"{model or '(none)'}: {counted(first[model].requests, 'request')}"
        blocks += [policies_table(rows, title), None]
    if len(models) > _MODELS_SHOWN:
        more = counted(len(models) - _MODELS_SHOWN, "more model")
        blocks += [Paragraph(f"--format json has {more}."), None]
    return blocks


def policies_table(rows: list[tuple[str, Figures]], title: str = "") -> Table:
    columns: dict[str, list[Cell]] = {
        "policy": [name for name, _ in rows],
        "hits": [number(each.rate.hits) for _, each in rows],
        "hit\nrate": [percent(each.hit_rate) for _, each in rows],
        "wrong": [wrong_cell(each.rate) for _, each in rows],
    }
    if any(each.rate.unsure for _, each in rows):
        columns["unsure"] = [number(each.rate.unsure) for _, each in rows]
    for at, header in enumerate(RATE_HEADERS):
        columns[header] = [rate_cells(each.rate)[at] for _, each in rows]
    columns["correct\nlost"] = [_lost_cell(each) for _, each in rows]
    if any(each.saved_usd is not None for _, each in rows):
        columns["saved"] = [dollars(each.saved_usd) for _, each in rows]
    return Table(list(columns), [list(row) for row in zip(*columns.values(), strict=True)], title)


def _lost_cell(figures: Figures) -> str:
    mark = ESTIMATE_MARK if figures.change_is_estimate else ""
    lost = mark + number(figures.correct_hits_lost)
    return f"{lost}+{figures.unsure_hits_lost:,}?" if figures.unsure_hits_lost else lost


def _marks_sentence(result: Replay) -> str:
    has_estimates = any(each.overall.change_is_estimate for each in result.policies)
    marks = marks_sentence([each.overall.rate for each in result.policies], has_estimates)
    if any(each.overall.unsure_hits_lost for each in result.policies):
        marks += " +N? are unsure hits lost."
    return marks.strip()


def replay_notes(result: Replay) -> list[str]:
    return [note.text for note in _notes(result)]


def _notes(result: Replay) -> list[Note]:
    notes = _basis_notes(result)
    for each in result.policies:
        notes += [Note(text, text) for text in policy_notes(each.policy)]
        if each.verifier_calls:
            calls = counted(each.verifier_calls, "verifier call")
            fee = f"about {dollars(each.verifier_cost_usd)}" if each.verifier_cost_usd else "no fee"
            notes.append(Note(f"{each.policy.name} made {calls}, for {fee}."))
    savings = result.policies[0].overall.savings
    if savings.usd is not None:
        estimated = ", and estimate the cost of logged hits" if result.coverage.hits else ""
        notes.append(Note(f"Savings leave out wrong hits{estimated}."))
    if result.coverage.uncached:
        notes += [Note(text, text) for text in saving_notes(savings)]
    elif savings.tokens is not None:
        notes += map(Note, saving_notes(savings))
    if result.not_replayed:
        requests = counted(result.not_replayed, "request")
        text = f"Not replayed: {requests} with a blank or redacted body."
        notes.append(Note(text, text))
    if result.before_sample:
        notes.append(sample_note(result.before_sample))
    raw = next((each for each in result.policies if each.policy.name == "raw"), None)
    if raw and result.coverage.hits and (raw.overall.agreement_with_log or 0) < _CLOSE_TO_THE_LOG:
        text = "raw differs from the logged cache. Set --embedder and --threshold to match it."
        notes.append(Note(text, "raw is not the logged cache: set --embedder and --threshold."))
    return notes


def _basis_notes(result: Replay) -> list[Note]:
    bases: dict[str, list[str]] = {}
    for each in result.policies:
        if each.overall.rate.hits:
            bases.setdefault(each.overall.rate.basis, []).append(each.policy.name)
    notes = [
        Note(f"Basis for {listing(names, 6)}: {basis_phrase(basis)}.")
        for basis, names in bases.items()
    ]
    if notes:
        used = dict.fromkeys(each for basis in bases for each in basis.split("+"))
        together = "+".join(each for each in used if each != "none") or "none"
        notes[0] = notes[0]._replace(brief=f"Basis: {basis_phrase(together)}.")
    return notes


def templates_note(names: list[str]) -> Note:
    return Note(
        f"{listing(names, 6)} used templates learned from this log. Without them, a policy in "
        "production serves on its fingerprint alone. To deploy what was replayed, add "
        "--save-policy FILE.toml to a run with that one --policy.",
        "To deploy the templates learned here, add --save-policy.",
    )


def sample_note(left_out: int) -> Note:
    requests = counted(left_out, "request")
    return Note(
        f"The first {requests} lay before --sample. The rest start from an empty cache, so a "
        "longer run would have a higher hit rate.",
        f"Not replayed: {requests} before --sample, which lowers the hit rate.",
    )


def policy_notes(policy: Policy) -> list[str]:
    if not policy.stands_in_for:
        return []
    own = f"{policy.in_own_unit(policy.threshold):g}"
    meaning = f"{policy.threshold_setting} = {own} means cosine similarity {policy.threshold:g}"
    return [f"{policy.name}: {meaning}.", *stand_in_notes(policy)]


def stand_in_notes(policy: Policy) -> list[str]:
    real = _stood_in_for(policy)
    return [f"{policy.name}: the local {policy.embedder} stands in for {real}."] if real else []


def _stood_in_for(policy: Policy) -> str:
    is_real = policy.embedder_url or policy.vector_column or policy.embedder == policy.stands_in_for
    return "" if is_real else policy.stands_in_for


def figure_keys(figures: Figures) -> dict[str, Any]:
    rate = figures.rate
    return {
        "requests": figures.requests,
        "hits": rate.hits,
        "wrong_hits": rate.wrong,
        "unsure_hits": rate.unsure,
        "correct_hits": rate.correct,
        "hit_rate": figures.hit_rate,
        "false_positive_rate": rate.false_positive_rate,
        "error_rate": figures.error_rate,
        "interval": rate.interval,
        "basis": rate.basis,
        "agreement_with_log": figures.agreement_with_log,
        "mismatched_hits": rate.mismatched,
        "leaks": rate.leaks,
        "stale": rate.stale,
        "unfit": rate.unfit,
        "wrong_hits_removed": figures.wrong_hits_removed,
        "correct_hits_lost": figures.correct_hits_lost,
        "unsure_hits_lost": figures.unsure_hits_lost,
        **saving_keys(figures.savings),
    }
