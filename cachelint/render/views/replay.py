"""The view of `replay`."""

from typing import Any

from cachelint.common.percentages import percent
from cachelint.pipeline.policy import Policy
from cachelint.render.rates import RATE_HEADERS, basis_phrase, beside_the_rate, rate_cells
from cachelint.render.savings import advice_keys, advice_sentences, saving_keys, saving_notes
from cachelint.render.view import Block, Cell, Paragraph, Span, Table, View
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


def replay_view(result: Replay, budget: float, is_saved: bool = False) -> View:
    blocks: list[Block] = [coverage_line(result.coverage), None]
    first = result.policies[0].by_model
    models = sorted(first, key=lambda model: (-first[model].rate.wrong, -first[model].requests))
    if len(models) > 1:
        for model in models[:_MODELS_SHOWN]:
            rows = [(each.policy.name, each.by_model[model]) for each in result.policies]
            blocks += [
                policies_table(
                    rows, f"{model or '(none)'}: {counted(first[model].requests, 'request')}"
                ),
                None,
            ]
    overall = [(each.policy.name, each.overall) for each in result.policies]
    blocks += [
        policies_table(overall, f"All models: {counted(overall[0][1].requests, 'request')}"),
        None,
    ]
    notes = replay_notes(result)
    borrowing = [each.policy.name for each in result.policies if borrows_templates(each.policy)]
    if borrowing and not is_saved:
        notes.append(templates_note(borrowing))
    if len(models) > _MODELS_SHOWN:
        notes.append(f"{counted(len(models) - _MODELS_SHOWN, 'more model')} in --format json.")
    blocks += [Paragraph(Span(note, "dim")) for note in notes]
    blocks += [
        None,
        *(
            Paragraph(Span(each.policy.name, "strong"), f" {policy_sentence(each)}")
            for each in result.policies
        ),
    ]
    advice = advice_from(result, budget) if result.coverage.uncached else None
    if advice:
        answer, *grounds = advice_sentences(advice)
        blocks += [None, Paragraph(Span(answer, "strong"), " ", " ".join(grounds))]

    policies = [
        {
            "name": each.policy.name,
            "embedder": each.policy.embedder,
            "threshold": each.policy.threshold,
            "stands_in_for": _stood_in_for(each.policy) or None,
            "verifier_calls": each.verifier_calls,
            "verifier_cost_usd": each.verifier_cost_usd,
        }
        | figure_keys(each.overall)
        | {
            "models": [
                {"model": model} | figure_keys(figures) for model, figures in each.by_model.items()
            ]
        }
        for each in result.policies
    ]
    records = [
        {"name": each.policy.name, "model": model} | figure_keys(figures)
        for each in result.policies
        for model, figures in [("(all)", each.overall), *each.by_model.items()]
    ]
    document = coverage_keys(result.coverage) | {
        "policies": policies,
        "not_replayed": result.not_replayed,
        "notes": notes,
        "advice": advice and advice_keys(advice),
    }
    return View(blocks, document, records, warnings=[*coverage_warnings(result.coverage), *notes])


def policies_table(rows: list[tuple[str, Figures]], title: str = "") -> Table:
    has_unsure = any(figures.rate.unsure for _, figures in rows)
    has_cost = any(figures.saved_usd is not None for _, figures in rows)

    def cells(name: str, figures: Figures) -> list[Cell]:
        rate = figures.rate
        lost = number(figures.correct_hits_lost)
        return [
            name,
            number(rate.hits),
            percent(figures.hit_rate),
            number(rate.wrong),
            *[number(rate.unsure)] * has_unsure,
            *rate_cells(rate),
            f"{lost}+{figures.unsure_hits_lost:,}?" if figures.unsure_hits_lost else lost,
            *[dollars(figures.saved_usd)] * has_cost,
        ]

    headers = [
        "policy",
        "hits",
        "hit\nrate",
        "wrong",
        *["unsure"] * has_unsure,
        *RATE_HEADERS,
        "correct\nlost",
    ]
    return Table([*headers, *["saved"] * has_cost], [cells(*row) for row in rows], title)


def policy_sentence(result: PolicyResult) -> str:
    figures, rate = result.overall, result.overall.rate
    wrong = f"an estimated {rate.wrong:,}" if rate.estimated_wrong else f"{rate.wrong:,}"
    sentence = f"serves {counted(rate.hits, 'hit')}, {wrong} of them wrong"
    if also := beside_the_rate(rate):
        sentence += f" (with {also})"
    if rate.unsure:
        sentence += f" and {rate.unsure:,} unsure"
    stands_for_the_cache = result.policy.name == "raw" or result.policy.stands_in_for
    if stands_for_the_cache and figures.agreement_with_log is not None:
        sentence += (
            f", and agrees with the log on {percent(figures.agreement_with_log)} of requests"
        )
    if result.policy.name == "raw":
        return f"{sentence}."
    unsure = f" and {figures.unsure_hits_lost:,} unsure" if figures.unsure_hits_lost else ""
    return (
        f"{sentence}: against raw it removes {counted(figures.wrong_hits_removed, 'wrong hit')} "
        f"and loses {figures.correct_hits_lost:,} correct{unsure}."
    )


def replay_notes(result: Replay) -> list[str]:
    bases: dict[str, list[str]] = {}
    for each in result.policies:
        if each.overall.rate.hits:
            bases.setdefault(each.overall.rate.basis, []).append(each.policy.name)
    notes = [
        f"Basis for {listing(names, 6)}: {basis_phrase(basis)}." for basis, names in bases.items()
    ]
    for each in result.policies:
        notes += policy_notes(each.policy)
        if each.verifier_calls:
            cost = (
                f"about {dollars(each.verifier_cost_usd)}" if each.verifier_cost_usd else "no fee"
            )
            notes.append(
                f"{each.policy.name} made "
                f"{counted(each.verifier_calls, 'verifier call')}, for {cost}."
            )
    savings = result.policies[0].overall.savings
    if savings.usd is not None:
        estimated = ", and estimate the cost of logged hits" if result.coverage.hits else ""
        notes.append(f"Savings leave out wrong hits{estimated}.")
    if savings.tokens is not None or result.coverage.uncached:
        notes += saving_notes(savings)
    if result.not_replayed:
        notes.append(
            f"Not replayed: {counted(result.not_replayed, 'request')} with a blank or "
            "redacted body."
        )
    if result.before_sample:
        notes.append(sample_note(result.before_sample))
    raw = next((each for each in result.policies if each.policy.name == "raw"), None)
    if raw and result.coverage.hits and (raw.overall.agreement_with_log or 0) < _CLOSE_TO_THE_LOG:
        notes.append(
            "raw differs from the logged cache. Set --embedder and --threshold to match it."
        )
    return notes


def templates_note(names: list[str]) -> str:
    return (
        f"{listing(names, 6)} used templates learned from this log. Without them, a policy in "
        "production serves on its fingerprint alone. To deploy what was replayed, add "
        "--save-policy FILE.toml to a run with that one --policy."
    )


def sample_note(left_out: int) -> str:
    return (
        f"The first {counted(left_out, 'request')} lay before --sample. The rest start from an "
        "empty cache, so a longer run would have a higher hit rate."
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
