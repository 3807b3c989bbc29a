"""An audit's hits before and after `--split-at`."""

from typing import Any

from cachelint.audit.split import Period, Split
from cachelint.common.percentages import NOTHING
from cachelint.judge.rates import Rate
from cachelint.log.window import show_time
from cachelint.render.rates import RATE_HEADERS, rate_cells, rate_keys, wrong_count
from cachelint.render.view import Cell, Table
from cachelint.render.words import counted, number

_MODELS_SHOWN = 20


def split_table(split: Split) -> Table:
    before, after = split.before.by_model, split.after.by_model
    models = list(dict.fromkeys([*after, *before]))[:_MODELS_SHOWN]
    rows: list[list[Cell]] = [
        [model or "(none)", *_cells(before.get(model)), *_cells(after.get(model))]
        for model in models
    ]
    rows.append(["all", *_cells(split.before.rate), *_cells(split.after.rate)])
    headers = ["model", "hits\nbefore", *RATE_HEADERS, "hits\nafter", *RATE_HEADERS]
    title = f"Before and after {show_time(split.at)}"
    if len(before | after) > _MODELS_SHOWN:
        title += f": the first {_MODELS_SHOWN} of {len(before | after):,} models"
    return Table(headers, rows, title)


def _cells(rate: Rate | None) -> list[Cell]:
    return [number(rate.hits), *rate_cells(rate)] if rate and rate.hits else ["0", NOTHING, NOTHING]


def split_sentence(split: Split) -> str:
    before, after = split.before.rate, split.after.rate
    moment = show_time(split.at)
    if not (before.hits and after.hits):
        side = "after" if before.hits else "before"
        return f"No hit came {side} {moment}, so there is nothing to compare."
    if after.at_most < before.at_least:
        change = "The false-positive rate fell."
    elif after.at_least > before.at_most:
        change = "The false-positive rate rose."
    else:
        change = "The intervals overlap, so no change in the false-positive rate is shown."
    sentence = (
        f"Before {moment}, {wrong_count(before)} of {counted(before.hits, 'hit')} were wrong; "
        f"after it, {wrong_count(after)} of {after.hits:,}, with {after.unsure:,} unsure. {change}"
    )
    if old := split.wrong_from_old_entries:
        sentence += (
            f" Entries written before it served {old:,} of the later wrong hits: evict them."
        )
    return sentence


def split_keys(split: Split) -> dict[str, Any]:
    return {
        "at": split.at,
        "before": _period_keys(split.before),
        "after": _period_keys(split.after),
        "wrong_from_old_entries": split.wrong_from_old_entries,
        "summary": split_sentence(split),
    }


def _period_keys(period: Period) -> dict[str, Any]:
    by_model = [{"value": model} | rate_keys(rate) for model, rate in period.by_model.items()]
    return rate_keys(period.rate) | {"by_model": by_model}
