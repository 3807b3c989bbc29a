"""The HTML report: one file that asks nothing of the network."""

import base64
import hashlib
import platform
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import jinja2
import polars as pl
from markupsafe import Markup

from cachelint.common.percentages import percent, percent_range
from cachelint.render import plots
from cachelint.render.diff import marked_difference
from cachelint.render.escape import printable
from cachelint.render.headline import headline
from cachelint.render.rates import RATE_HEADERS, basis_phrase, rate_cells, rates_table
from cachelint.render.view import Span, Table, as_span
from cachelint.render.views.audit import (
    context_tables,
    finding_scale,
    shown_breakdowns,
    unchecked_notes,
)
from cachelint.render.views.audit_split import split_sentence, split_table
from cachelint.render.views.collapse import collapse_table
from cachelint.render.views.diversity import diversity_table, evidence_table, periods_table
from cachelint.render.views.diversity_words import diversity_sentence
from cachelint.render.views.overlap import overlap_sentence, overlap_title, separation, sweep_table
from cachelint.render.views.replay import replay_notes
from cachelint.render.words import (
    counted,
    coverage_line,
    dollars,
    minute,
    number,
    shortened,
    unreadable_notes,
)
from cachelint.replay.overlap import PolicyOverlap
from cachelint.replay.replay import Replay
from cachelint.report.report import Report, Timeline
from cachelint.text.personal_data import WHAT_IS_MASKED

_PAGE = Path(__file__).with_name("page")
_ROWS = 20
_LONGEST_TEXT = 2_000
_PACKAGES = ("cachelint", "polars", "sentence-transformers", "torch")


class Plot(NamedTuple):
    source: str
    description: str


def report_page(report: Report, command: str) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_PAGE),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_bounded,
    )
    environment.globals |= {
        each.__name__: each
        for each in (
            as_span,
            basis_phrase,
            counted,
            finding_scale,
            marked_difference,
            overlap_sentence,
            overlap_title,
            percent,
            percent_range,
            shortened,
            sweep_table,
        )
    }
    audit, script = report.audit, (_PAGE / "report.js").read_text("utf-8")
    rate_tables = {
        name: rates_table(name, audit.breakdowns[name], _ROWS)
        for name in (shown_breakdowns(audit) if audit else ())
        if audit
    }
    return environment.get_template("report.html").render(
        report=report,
        headline=headline(report),
        coverage=coverage_line(report.coverage).spans,
        by_model=rate_tables.pop("model", None),
        other_tables=[*rate_tables.values(), *(context_tables(audit) if audit else ())],
        diversity=report.diversity and diversity_table(report.diversity, _ROWS),
        evidence=report.diversity and evidence_table(report.diversity, _ROWS),
        split=_split(report),
        entries=report.collapse and collapse_table(report.collapse, _ROWS),
        timeline=report.timeline and _timeline(report.timeline),
        templates=None if report.templates is None else _templates_table(report.templates),
        overlaps=[
            (each, *_overlap_plots(each, report.budget))
            for each in (report.overlap.policies if report.overlap else ())
        ],
        policies=report.replay and _policies_table(report.replay),
        replay_notes=replay_notes(report.replay) if report.replay else [],
        not_checked=_not_checked(report),
        command=command,
        what_is_masked=WHAT_IS_MASKED,
        settings=_settings(report),
        style=Markup((_PAGE / "report.css").read_text("utf-8")),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _split(report: Report) -> tuple[str, list[Table]] | None:
    if report.split is None:
        return None
    statuses = periods_table(report.split, _ROWS)
    if report.audit and (split := report.audit.split):
        return split_sentence(split), [split_table(split), statuses]
    return diversity_sentence(report.split)[0].partition(";")[0] + ".", [statuses]


def _bounded(value: object) -> object:
    """A name in a log can be of any length, and can hold control characters."""
    if isinstance(value, Markup) or not isinstance(value, str):
        return value
    return printable(value[:_LONGEST_TEXT]) + "..." * (len(value) > _LONGEST_TEXT)


def _plot(svg: bytes, description: str) -> Plot:
    return Plot(Markup(f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}"), description)


def _timeline(timeline: Timeline) -> tuple[Plot, Plot, Table]:
    bars = timeline.bars
    worst = bars.sort("wrong", "hits", descending=True).row(0, named=True)
    description = (
        f"Hits over time, from {minute(bars['start'][0])} UTC. The worst stretch starts at "
        f"{minute(worst['start'])}, with {worst['wrong']:,} wrong of {worst['hits']:,}."
    )
    rows = [[minute(start), *map(number, counts)] for start, *counts in bars.iter_rows()]
    wide, narrow = (
        _plot(plots.panel(plots.draw_timeline, timeline, width=width), description)
        for width in (10, 5)
    )
    return wide, narrow, Table(["from (UTC)", "hits", "wrong", "unsure"], rows)  # type: ignore[arg-type]


def _overlap_plots(result: PolicyOverlap, budget: float) -> tuple[Plot, Plot]:
    return (
        _plot(
            plots.panel(plots.draw_similarities, result),
            f"Similarity of correct and wrong matches: {separation(result)}.",
        ),
        _plot(
            plots.panel(plots.draw_sweep, result, budget),
            f"Hit rate and false-positive rate by threshold. {overlap_sentence(result, budget)}",
        ),
    )


def _templates_table(templates: pl.DataFrame) -> Table:
    def kind(row: dict[str, object]) -> str:
        if row["json"] or row["scaffold"]:
            return "JSON scaffold" if row["json"] else "shared text"
        return "system prompt" if row["constant"] else "nothing"

    rows = [
        [
            row["workload"],
            Span(f"{row['constant']:.0%}", "strong"),
            kind(row),
            *(number(row[name]) for name in ("requests", "hits", "wrong")),
        ]
        for row in templates.head(_ROWS).iter_rows(named=True)
    ]
    title = f"The first {_ROWS} of {len(templates):,}" if len(templates) > _ROWS else ""
    return Table(
        ["workload", "constant", "made of", "requests", "hits", "wrong"],
        rows,
        title,
        frozenset({0, 2}),
    )


def _policies_table(replay: Replay) -> Table:
    headers = [
        "policy",
        "hits",
        "wrong hits removed",
        "correct hits lost",
        "wrong",
        "unsure",
        *RATE_HEADERS,
        "saved",
    ]
    return Table(
        headers,
        [
            [
                each.policy.name,
                *map(
                    number,
                    (
                        figures.rate.hits,
                        figures.wrong_hits_removed,
                        figures.correct_hits_lost,
                        figures.rate.wrong,
                        figures.rate.unsure,
                    ),
                ),
                *rate_cells(figures.rate),
                dollars(figures.saved_usd),
            ]
            for each in replay.policies
            for figures in [each.overall]
        ],
    )


def _not_checked(report: Report) -> list[str]:
    if report.coverage.uncached:
        return [
            *unreadable_notes(report.coverage),
            "No real cache: every hit on this page is one that a replay formed.",
        ]
    if report.audit is None:
        return [
            *unreadable_notes(report.coverage),
            "The log has no bodies, so no hit was judged or replayed.",
        ]
    notes = [*unreadable_notes(report.audit.coverage), *unchecked_notes(report.audit)]
    if report.audit.rate.unsure:
        notes.insert(
            0, f"{counted(report.audit.rate.unsure, 'hit')} could not be called right or wrong."
        )
    if report.replay is None:
        notes.append("No policy or threshold was replayed, because of --no-model.")
    return [note.replace("`", "") for note in notes]


def _settings(report: Report) -> dict[str, str]:
    settings = report.settings
    shown = {
        "Window": str(report.coverage.window),
        "False-positive budget": percent(report.budget),
        "Labels": str(settings.labels or "none"),
        "Local model": f"up to {settings.max_model_pairs:,} pairs" if settings.use_model else "off",
    }
    for each in report.replay.policies if report.replay else ():
        policy = each.policy
        uses = "" if policy.embed == "nothing" else f" {policy.embedder}, at {policy.threshold:g}."
        shown[f"Policy {policy.name}"] = policy.description + uses
    versions = [f"{name} {version(name)}" for name in _PACKAGES]
    return shown | {"Versions": ", ".join([*versions, f"Python {platform.python_version()}"])}
