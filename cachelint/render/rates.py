"""A false-positive rate is never shown without its interval and its basis."""

from collections.abc import Iterable
from typing import Any

from cachelint.common.percentages import percent_range
from cachelint.judge.rate_words import (
    ESTIMATE_MARK,
    is_estimate,
    is_unknown,
    rate_figure,
    rate_in_words,
)
from cachelint.judge.rates import Rate
from cachelint.render.view import Cell, Span, Table, Tone
from cachelint.render.words import counted, listing, number

RATE_HEADERS = ["false\npositives", "95%\ninterval"]
_ALARMING_RATE = 0.05
_BASES = {
    "label": "labels",
    "identical": "identical requests",
    "rule": "rules",
    "answers": "the log's own answers",
    "model": "a local model",
    "llm": "an LLM",
    "none": "nothing",
}


def rate_cells(rate: Rate) -> list[Cell]:
    tone: Tone = "bad" if rate.at_least > _ALARMING_RATE else "plain"
    return [Span(rate_figure(rate), tone), percent_range(rate.interval)]


def wrong_cell(rate: Rate) -> str:
    return (ESTIMATE_MARK if rate.estimated_wrong else "") + number(rate.wrong)


def wrong_count(rate: Rate) -> str:
    """For a sentence."""
    return f"an estimated {rate.wrong:,}" if rate.estimated_wrong else f"{rate.wrong:,}"


def marks_sentence(rates: Iterable[Rate], has_estimates: bool = False) -> str:
    """What the marks in a table of these rates mean, or nothing."""
    undecided = [rate for rate in rates if rate.undecided]
    meanings = []
    if has_estimates or any(rate.estimated_wrong or is_estimate(rate) for rate in undecided):
        meanings.append("~ is an estimate")
    if any(map(is_unknown, undecided)):
        meanings.append("? is unknown")
    return f"{'; '.join(meanings)}." if meanings else ""


def rate_phrase(rate: Rate) -> str:
    figure = "unknown" if is_unknown(rate) else rate_in_words(rate)
    return (
        f"{figure} (95% interval {percent_range(rate.interval)}; basis: {basis_phrase(rate.basis)})"
    )


def basis_phrase(basis: str) -> str:
    return listing([_BASES[each] for each in basis.split("+")], 5)


def beside_the_rate(rate: Rate) -> str:
    """The wrong hits that the rate does not count, or nothing."""
    counts = {"leaked": rate.leaks, "stale": rate.stale, "unfit": rate.unfit}
    return listing([counted(count, f"{kind} answer") for kind, count in counts.items() if count])


def rate_keys(rate: Rate) -> dict[str, Any]:
    names = ("hits", "wrong", "correct", "unsure", "false_positive_rate", "interval", "basis")
    return {
        name: getattr(rate, name)
        for name in (*names, "mismatched", "leaks", "stale", "unfit", "estimated_wrong")
    }


def rates_table(name: str, rates: dict[str | None, Rate], rows: int) -> Table:
    def cells(group: str | None, rate: Rate) -> list[Cell]:
        counts = [number(rate.hits), wrong_cell(rate), number(rate.correct), number(rate.unsure)]
        return [group or "(none)", *counts, *rate_cells(rate)]

    return Table(
        [name, "hits", "wrong", "correct", "unsure", *RATE_HEADERS],
        [cells(group, rate) for group, rate in list(rates.items())[:rows]],
        f"The first {rows} of {len(rates):,}" if len(rates) > rows else "",
    )
