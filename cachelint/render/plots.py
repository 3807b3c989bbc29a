"""Plots, in colours that colour-blind readers can tell apart."""

import io
import textwrap
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

import matplotlib
import numpy as np
from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from cachelint.render.escape import printable
from cachelint.render.views.overlap import overlap_sentence, overlap_title, separation
from cachelint.render.words import minute, span
from cachelint.replay.overlap import BIN_EDGES, Overlap, PolicyOverlap
from cachelint.report.hits import Timeline

BLUE, VERMILION, GREY, INK = "#0072B2", "#D55E00", "#8A8A8A", "#222222"
PALE_BLUE = "#A9D3EE"
_STYLE = {
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10.5,
    "font.size": 9.5,
    "legend.frameon": False,
    "svg.hashsalt": "cachelint",
    # A `$` in a name is a dollar sign.
    "text.parse_math": False,
}


@contextmanager
def styled() -> Iterator[None]:
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def saved(figure: Figure, format: str) -> bytes:
    image = io.BytesIO()
    figure.savefig(
        image, format=format, dpi=130, metadata={"Date": None} if format == "svg" else None
    )
    return image.getvalue()


def overlap_plot(result: Overlap, format: str) -> bytes:
    with styled():
        figure = Figure(figsize=(11, 4.3 * len(result.policies)), layout="constrained")
        rows = figure.subfigures(len(result.policies), squeeze=False)[:, 0]
        for row, each in zip(rows, result.policies, strict=True):
            heading = printable(f"{overlap_title(each)}. {overlap_sentence(each, result.budget)}")
            row.suptitle(
                textwrap.fill(heading, 125), x=0.005, ha="left", fontsize=10.5, fontweight="bold"
            )
            left, right = row.subplots(1, 2)
            draw_similarities(left, each)
            draw_sweep(right, each, result.budget)
        return saved(figure, format)


def panel(
    draw: Callable[..., None], *arguments: object, size: tuple[float, float] = (5, 3.6)
) -> bytes:
    """One plot, as SVG."""
    with styled():
        figure = Figure(figsize=size, layout="constrained")
        draw(figure.subplots(), *arguments)
        return saved(figure, "svg")


def draw_timeline(axes: Axes, timeline: Timeline, split_at: datetime | None) -> None:
    bars = timeline.bars
    starts = dates.date2num(bars["start"].to_list())
    step = timeline.step / timedelta(days=1)
    # The fills differ in lightness and pattern too, for a printer with no colour.
    looks = {"wrong": (VERMILION, ""), "unknown": (GREY, "////"), "right": (PALE_BLUE, "")}
    below = np.zeros(len(bars))
    for name, (colour, hatch) in looks.items():
        counts = bars[name].to_numpy()
        if counts.any():
            axes.bar(
                starts,
                counts,
                0.88 * step,
                below,
                align="edge",
                label=f"{name} ({counts.sum():,})",
                color=colour,
                hatch=hatch,
                edgecolor="white",
                linewidth=0,
            )
        below = below + counts
    if split_at:
        axes.axvline(dates.date2num(split_at), color=INK, linestyle="--", label="the split")
    # A log of one moment still needs an axis of several seconds.
    axes.set_xlim(starts[0] - step, max(starts[-1] + 2 * step, starts[0] + 6 * step))
    locator = dates.AutoDateLocator(UTC, minticks=3, maxticks=7)
    axes.xaxis.set_major_locator(locator)
    axes.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator, UTC, show_offset=False))
    axes.yaxis.set_major_locator(MaxNLocator(integer=True, nbins=5))
    axes.set(
        ylabel=f"hits per {span(timeline.step)}",
        xlabel=f"time (UTC), from {minute(bars['start'][0])}",
    )
    axes.legend(
        loc="lower left", bbox_to_anchor=(-0.02, 1), ncols=3, columnspacing=0.8, handlelength=1
    )


def draw_similarities(axes: Axes, result: PolicyOverlap) -> None:
    shares = {}
    series = (
        ("correct", result.correct, BLUE),
        ("wrong", result.wrong, VERMILION),
        ("unsure", result.unsure, GREY),
    )
    for name, counts, colour in series:
        if total := sum(counts):
            shares[name] = np.array(counts) / total
            axes.stairs(shares[name], BIN_EDGES, color=colour, fill=True, alpha=0.22)
            axes.stairs(
                shares[name],
                BIN_EDGES,
                color=colour,
                linewidth=1.6,
                linestyle="--" if name == "wrong" else "-",
                label=f"{name} ({total:,})",
            )
    if result.overlap is not None:
        both = np.minimum(shares["correct"], shares["wrong"])
        axes.stairs(
            both,
            BIN_EDGES,
            fill=True,
            facecolor="none",
            edgecolor=INK,
            hatch="/////",
            linewidth=0,
            label="overlap",
        )
    _mark_threshold(axes, result.policy.threshold)
    filled = np.flatnonzero(sum(shares.values(), np.zeros(len(BIN_EDGES) - 1)))
    lowest = min(BIN_EDGES[filled[0]] if len(filled) else 0, result.policy.threshold)
    axes.set(
        xlim=(lowest - 0.02, 1.01),
        xlabel="cosine similarity to the nearest earlier request",
        ylabel="share of each kind of match",
    )
    axes.set_title(separation(result))
    axes.yaxis.set_major_formatter(PercentFormatter(1, 0))
    _legend_below(axes)


def draw_sweep(axes: Axes, result: PolicyOverlap, budget: float) -> None:
    thresholds = [point.threshold for point in result.sweep]
    rates = np.array([point.rate.false_positive_rate for point in result.sweep], float)
    low, high = np.array([point.rate.interval or (np.nan, np.nan) for point in result.sweep]).T
    axes.plot(thresholds, [point.hit_rate for point in result.sweep], color=BLUE, label="hit rate")
    axes.plot(thresholds, rates, color=VERMILION, linestyle="--", label="false-positive rate")
    axes.fill_between(
        thresholds, low, high, color=VERMILION, alpha=0.18, linewidth=0, label="95% interval"
    )
    axes.axhline(
        budget, color=GREY, linewidth=1, linestyle=":", label=f"budget ({budget * 100:g}%)"
    )
    _mark_threshold(axes, result.policy.threshold)
    axes.set(
        ylim=(-0.02, 1.02),
        xlabel="threshold",
        ylabel="share of requests, or of hits",
        title="A replay at each threshold",
    )
    axes.yaxis.set_major_formatter(PercentFormatter(1, 0))
    _legend_below(axes)


def _legend_below(axes: Axes) -> None:
    axes.legend(
        loc="upper center", bbox_to_anchor=(0.45, -0.2), ncols=3, columnspacing=1, fontsize=9
    )


def _mark_threshold(axes: Axes, threshold: float) -> None:
    axes.axvline(threshold, color=INK, linewidth=1, label=f"threshold ({threshold:g})")
