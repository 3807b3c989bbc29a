"""Progress on standard error: a bar on a terminal, and a few plain lines in a CI log."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from cachelint.common.progress import Advance
from cachelint.render.escape import printable

_SECONDS_BETWEEN_LINES = 20


@contextmanager
def show_progress(description: str, total: int | None) -> Iterator[Advance]:
    description = printable(description)
    if not sys.stderr.isatty():
        yield _plain_lines(description, total)
        return
    from rich import progress
    from rich.console import Console

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
    )
    with progress.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(description, total=total)
        yield lambda steps: bar.advance(task, steps)


def _plain_lines(description: str, total: int | None) -> Advance:
    start = last = time.monotonic()
    done = 0

    def advance(steps: int) -> None:
        nonlocal done, last
        done += steps
        if total and done and (now := time.monotonic()) - last > _SECONDS_BETWEEN_LINES:
            last = now
            left = (now - start) * (total - done) / done
            print(f"{description}: {done / total:.0%}, about {left:.0f} s left", file=sys.stderr)

    return advance
