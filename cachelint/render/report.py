"""The HTML report: one file that asks nothing of the network."""

import base64
import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
from markupsafe import Markup, escape

from cachelint.render import plots
from cachelint.render.diff import folded_text, part_spans
from cachelint.render.escape import printable
from cachelint.render.page import small_print, tables, words
from cachelint.render.page.actions import anchor_of
from cachelint.render.page.commands import Commands
from cachelint.render.page.first_screen import first_screen
from cachelint.render.rates import basis_phrase
from cachelint.render.view import as_span
from cachelint.render.views.audit_split import split_sentence
from cachelint.render.views.diversity_words import diversity_sentence
from cachelint.render.views.overlap import overlap_sentence, separation
from cachelint.render.views.replay import replay_notes
from cachelint.render.words import counted, coverage_line, listing, minute, number
from cachelint.replay.overlap import PolicyOverlap
from cachelint.report.apps import MOST_DIAGNOSES
from cachelint.report.report import Judged, Report
from cachelint.text.personal_data import WHAT_IS_MASKED

_PAGE = Path(__file__).with_name("page")
_LONGEST_TEXT = 2_000
_HELPERS: tuple[Callable[..., Any], ...] = (
    *(anchor_of, as_span, basis_phrase, counted, coverage_line, folded_text, listing),
    *(number, overlap_sentence, part_spans, replay_notes),
)


class Plot(NamedTuple):
    source: str
    description: str


def report_page(report: Report, commands: Commands) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_PAGE),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_bounded,
    )
    environment.filters |= {"whole": _whole, "lines": _with_line_breaks}
    environment.globals |= {each.__name__: each for each in _HELPERS}
    environment.globals |= {"small_print": small_print, "tables": tables, "words": words}
    script = (_PAGE / "report.js").read_text("utf-8")
    return environment.get_template("report.html").render(
        report=report,
        judged=report.judged,
        screen=first_screen(report, commands),
        commands=commands,
        split=_split_sentence(report),
        timeline=report.judged and _timeline_plots(report.judged),
        overlaps=[
            (each, *_overlap_plots(each, report.budget))
            for each in (report.overlap.policies if report.overlap else ())
        ],
        most_diagnoses=MOST_DIAGNOSES,
        what_is_masked=WHAT_IS_MASKED,
        style=Markup((_PAGE / "report.css").read_text("utf-8")),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _bounded(value: object) -> object:
    """A name in a log can be of any length, and can hold control characters."""
    if isinstance(value, Markup) or not isinstance(value, str):
        return value
    if cut := len(value[_LONGEST_TEXT:]):
        return f"{printable(value[:_LONGEST_TEXT])} [and {counted(cut, 'more character')}]"
    return printable(value)


def _whole(text: str) -> Markup:
    """For an id or a command, which is of no use once it is cut."""
    return escape(printable(text))


def _with_line_breaks(text: str) -> Markup:
    """For a prompt or an answer, which is folded already."""
    return Markup("<br>").join(map(printable, text.split("\n")))


def _split_sentence(report: Report) -> str:
    if report.judged and report.judged.audit.split:
        return split_sentence(report.judged.audit.split)
    if report.counted and report.counted.split:
        return diversity_sentence(report.counted.split)[0].partition(";")[0] + "."
    return ""


def _plot(svg: bytes, description: str) -> Plot:
    return Plot(Markup(f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}"), description)


def _timeline_plots(judged: Judged) -> list[Plot]:
    """A wide one, and one for phones."""
    if (timeline := judged.timeline) is None:
        return []
    bars, split = timeline.bars, judged.audit.split
    description = f"Wrong, unknown and right hits over time, from {minute(bars['start'][0])} UTC."
    if bars["wrong"].sum():
        worst = bars.sort("wrong", descending=True, maintain_order=True).row(0, named=True)
        description += (
            f" The worst bar starts at {minute(worst['start'])}: {worst['wrong']:,} wrong."
        )
    return [
        _plot(
            plots.panel(plots.draw_timeline, timeline, split and split.at, size=size), description
        )
        for size in ((10, 2.8), (4.2, 3))
    ]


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
