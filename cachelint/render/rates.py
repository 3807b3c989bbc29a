"""A false-positive rate is never shown without its interval and its basis."""

from typing import Any

from cachelint.common.percentages import percent, percent_range
from cachelint.judge.rates import Rate
from cachelint.render.view import Cell, Span, Table
from cachelint.render.words import counted, listing, number

RATE_HEADERS = ["false\npositives", "95%\ninterval"]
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
    share = percent(rate.false_positive_rate)
    return [Span(share, "bad" if rate.at_least > 0.05 else "plain"), percent_range(rate.interval)]


def rate_phrase(rate: Rate) -> str:
    return (
        f"{percent(rate.false_positive_rate)} (95% interval {percent_range(rate.interval)}; "
        f"basis: {basis_phrase(rate.basis)})"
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
    hidden = max(0, len(rates) - rows)
    return Table(
        [name, "hits", "wrong", "correct", "unsure", *RATE_HEADERS],
        [
            [
                group or "(none)",
                *map(number, (rate.hits, rate.wrong, rate.correct, rate.unsure)),
                *rate_cells(rate),
            ]
            for group, rate in list(rates.items())[:rows]
        ],
        f"The first {rows} of {len(rates):,}" if hidden else "",
    )
