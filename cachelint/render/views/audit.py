"""The view of `audit`."""

from collections.abc import Sequence
from dataclasses import asdict, fields

from cachelint.audit.audit import Audit
from cachelint.audit.findings import Finding
from cachelint.judge.rule import Severity
from cachelint.log.workloads import Workload
from cachelint.render.rates import beside_the_rate, rate_keys, rate_phrase, rates_table
from cachelint.render.view import Block, Lines, NextCommand, Paragraph, Span, Table, Tone, View
from cachelint.render.views.audit_metrics import audit_metrics
from cachelint.render.views.audit_split import split_keys, split_sentence, split_table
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
_ROWS = 12


def audit_view(result: Audit, next_command: NextCommand, by: Sequence[str] = ()) -> View:
    blocks: list[Block] = [coverage_line(result.coverage), None]
    if result.split:
        blocks += [split_table(result.split), None]
    for name in shown_breakdowns(result, by):
        blocks += [rates_table(name, result.breakdowns[name], 1000 if name in by else _ROWS), None]
    for table in context_tables(result):
        blocks += [table, None]
    for finding in result.findings:
        blocks += [*_finding_blocks(finding), None]
    notes = unchecked_notes(result)
    blocks += [Paragraph(Span(note, "dim")) for note in (*skipped_notes(result), *notes)]
    blocks += [None, Paragraph(Span(audit_sentence(result), "strong"))]
    if result.split:
        blocks.append(Paragraph(Span(split_sentence(result.split), "strong")))
    if example := next((each.examples[0] for each in result.findings if each.wrong_hits), None):
        blocks += [
            Paragraph("See one beside its origin, and measure the fix, with"),
            Lines([[f"  {next_command('explain', example)}"], [f"  {next_command('replay')}"]]),
        ]

    findings = [asdict(finding) for finding in result.findings]
    document = coverage_keys(result.coverage) | rate_keys(result.rate)
    document |= {
        "error_rate": (result.rate.false_positive_rate or 0)
        * result.coverage.hits
        / result.coverage.requests,
        "hits_in_window": result.coverage.hits,
        "weight": result.coverage.hits / result.rate.hits,
        "summary": audit_sentence(result),
        "findings": findings,
        "skipped": [asdict(each) for each in result.skipped],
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


def audit_sentence(result: Audit) -> str:
    rate = result.rate
    hits = counted(rate.hits, "hit" if rate.hits == result.coverage.hits else "sampled hit")
    if rate.wrong:
        also = beside_the_rate(rate)
        were = "were wrong" if not rate.estimated_wrong else "are estimated to be wrong"
        verdict = f"{rate.wrong:,} of {hits} {were}{f', with {also}' if also else ''}"
        if 0 < rate.estimated_wrong < rate.wrong:
            verdict += f" ({rate.wrong - rate.estimated_wrong:,} for certain)"
        verdict += f", and {rate.unsure:,} more are unsure." if rate.unsure else "."
    elif rate.unsure:
        verdict = (
            f"No wrong hit was found, but {rate.unsure:,} of {hits} are unsure, so this is "
            "no all-clear."
        )
    elif rate.undecided:
        verdict = (
            f"No wrong hit was found among {hits}, but for {rate.undecided:,} that is an estimate."
        )
    else:
        verdict = f"No wrong hit was found among {hits}."
    return f"{verdict} False-positive rate: {rate_phrase(rate)}."


def finding_scale(finding: Finding) -> str:
    parts = [
        counted(finding.hits, "wrong hit" if finding.wrong_hits == finding.hits > 0 else "hit")
    ]
    parts += [counted(finding.tenants, "tenant")] if finding.tenants else []
    parts += [f"since {minute(finding.first_seen)} UTC"] if finding.first_seen else []
    return ", ".join(parts)


def _finding_blocks(finding: Finding) -> list[Block]:
    tone = SEVERITY_TONES[finding.severity]
    see = f"In {listing(finding.models)}; see" if finding.models else "See"
    where = f"{see} {', '.join(finding.examples)}."
    return [
        Paragraph(
            Span(finding.severity, tone),
            " ",
            Span(finding.rule, "strong"),
            f": {finding_scale(finding)}",
        ),
        Paragraph(f"{finding.summary} {finding.detail}".strip(), indent=2),
        *([Paragraph(Span(where, "dim"), indent=2)] if finding.examples else []),
        Paragraph(f"Fix: {finding.fix}", indent=2),
    ]


def context_tables(result: Audit) -> list[Table]:
    tables = []
    if result.comparisons:
        decimals = {"median latency_ms": 0, "mean cost_usd": 6}
        tables.append(
            Table(
                ["answers", "cached", "fresh"],
                [
                    [
                        each.measure,
                        *(
                            number(value, decimals.get(each.measure, 3))
                            for value in (each.cached, each.fresh)
                        ),
                    ]
                    for each in result.comparisons
                ],
            )
        )
    if result.miss_reasons:
        reasons = list(result.miss_reasons.items())[:_ROWS]
        tables.append(
            Table(
                ["miss reason", "misses"],
                [[name or "(none)", number(count)] for name, count in reasons],
            )
        )
    return tables


def skipped_notes(result: Audit) -> list[str]:
    column = "log the column "
    for_a_column = [
        f"{each.rule} ({each.reason.removeprefix(column)})"
        for each in result.skipped
        if each.reason.startswith(column)
    ]
    others = [
        f"{each.rule} ({each.reason})"
        for each in result.skipped
        if not each.reason.startswith(column)
    ]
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
