"""The view of `audit`."""

from collections.abc import Collection, Sequence
from dataclasses import asdict, fields

from cachelint.audit.audit import Audit
from cachelint.audit.causes import Cause, causes_of
from cachelint.audit.findings import Finding
from cachelint.judge.rule import Severity
from cachelint.log.workloads import Workload
from cachelint.render.rates import marks_sentence, rate_keys, rates_table
from cachelint.render.view import Block, Cell, NextCommand, Paragraph, Span, Table, Tone, View
from cachelint.render.views.audit_metrics import audit_metrics
from cachelint.render.views.audit_split import split_keys, split_sentence, split_table
from cachelint.render.views.audit_verdict import (
    audit_sentence,
    cause_blocks,
    other_findings_blocks,
    unchecked_sentence,
    verdict_line,
)
from cachelint.render.views.closing import Note, next_blocks, note_blocks
from cachelint.render.words import (
    counted,
    coverage_keys,
    coverage_line,
    coverage_warnings,
    listing,
    minute,
    number,
)
from cachelint.templates.parts import stored_name

SEVERITY_TONES: dict[Severity, Tone] = {
    Severity.ERROR: "bad",
    Severity.WARNING: "warn",
    Severity.NOTE: "dim",
}
_MODELS_ON_A_SCREEN = 6
_ROWS = 12
_DECIMALS = {"median latency_ms": 0, "mean cost_usd": 6}
_ROWS_ASKED_FOR = 1000


def audit_view(
    result: Audit,
    next_command: NextCommand,
    by: Sequence[str] = (),
    rules_asked_for: Collection[str] = (),
    verbose: bool = False,
) -> View:
    """The tables of `by` and the findings of `rules_asked_for` are shown in full."""
    causes = causes_of(result.judgement)
    notes = unchecked_notes(result)
    blocks: list[Block] = [verdict_line(result)]
    if result.split:
        blocks.append(Paragraph(Span(split_sentence(result.split), "strong")))
    blocks += [coverage_line(result.coverage), None]
    for table in _tables(result, by, verbose):
        blocks += [table, None]
    blocks += _findings_blocks(result, causes, rules_asked_for, verbose)
    blocks += _closing_notes(result, verbose)
    blocks += _next_step(result, causes, next_command)

    hit_rate = result.coverage.hits / result.coverage.requests
    findings = [asdict(finding) for finding in result.findings]
    document = coverage_keys(result.coverage) | rate_keys(result.rate)
    document |= {
        "error_rate": (result.rate.false_positive_rate or 0) * hit_rate,
        "hits_in_window": result.coverage.hits,
        "weight": result.coverage.hits / result.rate.hits,
        "summary": audit_sentence(result),
        "findings": findings,
        "causes": [asdict(cause) for cause in causes],
        "skipped": [{"rule": each.rule, "reason": each.reason} for each in result.skipped],
        "unknown_origins": result.unknown_origins,
        "missing_bodies": result.missing_bodies,
        "past_model_budget": result.rate.past_budget,
        "notes": notes,
        "workloads": list(map(_workload_keys, result.judgement.pairs.traffic.workload_list)),
        "by": {
            name: [{"value": group} | rate_keys(rate) for group, rate in rates.items()]
            for name, rates in result.breakdowns.items()
        },
        "split": result.split and split_keys(result.split),
        "cached_and_fresh": [asdict(each) for each in result.comparisons],
        "miss_reasons": [
            {"reason": reason, "misses": count} for reason, count in result.miss_reasons.items()
        ],
    }
    header = [each.name for each in fields(Finding)]
    warnings = [*coverage_warnings(result.coverage), audit_sentence(result), *notes]
    if result.split:
        warnings.append(split_sentence(result.split))
    return View(blocks, document, findings, header, warnings, audit_metrics(result, by))


def _tables(result: Audit, by: Sequence[str], verbose: bool) -> list[Table]:
    tables = [split_table(result.split)] if result.split else []
    if verbose:
        names, rows = shown_breakdowns(result, by), _ROWS
    else:
        # A table that was asked for takes the place of the one by model.
        names, rows = list(dict.fromkeys(by)), _MODELS_ON_A_SCREEN
        if not (names or tables):
            names = ["model"]
    for name in names:
        most = _ROWS_ASKED_FOR if name in by else rows
        tables.append(rates_table(name, result.breakdowns[name], most))
    return tables + context_tables(result) if verbose else tables


def _findings_blocks(
    result: Audit, causes: list[Cause], asked_for: Collection[str], verbose: bool
) -> list[Block]:
    in_full = [each for each in result.findings if verbose or each.rule in asked_for]
    named = [cause.rule for cause in causes] + [finding.rule for finding in in_full]
    blocks = [*cause_blocks(result, causes), *other_findings_blocks(result, named)]
    if blocks:
        blocks.append(None)
    if in_full and causes:
        blocks.append(Paragraph(Span("Findings, of which a hit can have several", "strong")))
    for finding in in_full:
        blocks += [*_finding_blocks(finding), None]

    skipped = {each.rule: each.reason for each in result.skipped}
    for rule in asked_for:
        if rule in skipped:
            blocks.append(Paragraph(Span(f"{rule} could not be checked: {skipped[rule]}.", "warn")))
        elif rule not in named:
            blocks.append(Paragraph(f"{rule} found nothing."))
    return blocks


def _closing_notes(result: Audit, verbose: bool) -> list[Block]:
    marks = marks_sentence(result.breakdowns["model"].values())
    if verbose:
        texts = [marks, *skipped_notes(result), *unchecked_notes(result)]
        return note_blocks([Note(text) for text in texts if text], verbose, "")
    briefs = [marks, unchecked_sentence(result)]
    if result.findings_hidden:
        briefs.append(f"--select or --ignore hides {counted(result.findings_hidden, 'finding')}.")
    return note_blocks([Note(text, text) for text in briefs], verbose, "the details")


def _next_step(result: Audit, causes: list[Cause], next_command: NextCommand) -> list[Block]:
    rate = result.rate
    if rate.wrong > rate.estimated_wrong:
        commands = next_command("explain", causes[0].example), next_command("replay")
        return next_blocks("see a wrong hit beside its origin, and measure a fix", *commands)
    if causes:
        commands = next_command("explain", causes[0].example), next_command("label")
        return next_blocks("see one of these hits, and label a sample to be sure", *commands)
    if result.missing_bodies or result.unknown_origins:
        return next_blocks("see what the log lacks", next_command("inspect"))
    if rate.undecided:
        return next_blocks("label a sample to be sure", next_command("label"))
    return next_blocks("see whether another policy would serve more", next_command("replay"))


def _workload_keys(workload: Workload) -> dict[str, object]:
    gaps = {stored_name(gap): role for gap, role in workload.roles.items()}
    return {"id": workload.id, "name": workload.name, "requests": workload.requests, "gaps": gaps}


def shown_breakdowns(result: Audit, by: Sequence[str] = ()) -> list[str]:
    """Those asked for, and those that say something that the table by model does not."""
    in_doubt = result.rate.wrong or result.rate.unsure
    return [
        name
        for name in result.breakdowns
        if name == "model" or name in by or (in_doubt and name in result.telling_breakdowns)
    ]


def finding_scale(finding: Finding) -> str:
    all_are_wrong = finding.wrong_hits == finding.hits > 0
    parts = [counted(finding.hits, "wrong hit" if all_are_wrong else "hit")]
    if finding.tenants:
        parts.append(counted(finding.tenants, "tenant"))
    if finding.first_seen:
        parts.append(f"since {minute(finding.first_seen)} UTC")
    return ", ".join(parts)


def _finding_blocks(finding: Finding) -> list[Block]:
    tone = SEVERITY_TONES[finding.severity]
    name = Span(finding.rule, "strong")
    blocks: list[Block] = [
        Paragraph(Span(finding.severity, tone), " ", name, f": {finding_scale(finding)}"),
        Paragraph(f"{finding.summary} {finding.detail}".strip(), indent=2),
    ]
    if finding.examples:
        see = f"In {listing(finding.models)}; see" if finding.models else "See"
        blocks.append(Paragraph(Span(f"{see} {', '.join(finding.examples)}.", "dim"), indent=2))
    return [*blocks, Paragraph(f"Fix: {finding.fix}", indent=2)]


def context_tables(result: Audit) -> list[Table]:
    tables = []
    if result.comparisons:
        rows: list[list[Cell]] = []
        for each in result.comparisons:
            decimals = _DECIMALS.get(each.measure, 3)
            rows.append([each.measure, number(each.cached, decimals), number(each.fresh, decimals)])
        tables.append(Table(["answers", "cached", "fresh"], rows))
    if result.miss_reasons:
        rows = [[name or "(none)", number(count)] for name, count in result.miss_reasons.items()]
        title = f"The first {_ROWS} of {len(rows):,}" if len(rows) > _ROWS else ""
        tables.append(Table(["miss reason", "misses"], rows[:_ROWS], title))
    return tables


def skipped_notes(result: Audit) -> list[str]:
    for_a_column = [
        f"{each.rule} ({' and '.join(each.missing_columns)})"
        for each in result.skipped
        if each.missing_columns
    ]
    others = [f"{each.rule} ({each.reason})" for each in result.skipped if not each.missing_columns]
    lists = {"Skipped until a column is logged": for_a_column, "Skipped": others}
    return [f"{title}: {', '.join(rules)}." for title, rules in lists.items() if rules]


def unchecked_notes(result: Audit) -> list[str]:
    rate = result.rate
    counts = [
        (result.unknown_origins, "hit", "had no known origin; widen --lookback"),
        (result.missing_bodies, "hit", "had a blank, redacted or truncated body"),
        (result.unflagged_requests, "request", "with no hit flag counted as misses"),
        (rate.past_budget, "hit", "lay past --max-model-pairs; the rate takes them from a sample"),
        (result.findings_hidden, "finding", "hidden by --select or --ignore"),
        (rate.sampled, "sampled label", "went into the rate and its interval"),
    ]
    notes = [f"{counted(count, noun)} {what}." for count, noun, what in counts if count]
    if rate.hits < result.coverage.hits:
        notes.append(
            f"Counts are of the sample, in which each hit stands for "
            f"{result.coverage.hits / rate.hits:,.1f}. It can miss a rare fault, such as one leak."
        )
    if rate.unsure and not result.used_model:
        notes.append("No model read the unsure hits, because of --no-model.")
    if rate.undecided > max(rate.unsure, 0.05 * rate.hits) and not rate.sampled:
        notes.append(
            f"{rate.undecided:,} hits are unsure or have an estimated verdict, which can raise "
            "the interval's lower end but never lower its upper. `cachelint label` narrows it."
        )
    return notes
