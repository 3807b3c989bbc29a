"""Time whole processes."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).parent
_MOST_RUNS = 5
_TURNS = 3
_ENOUGH_SECONDS = 15


class Timing(NamedTuple):
    seconds: float
    megabytes: float
    output: str
    cpu_seconds: float

    def __str__(self) -> str:
        decimals = 2 if self.seconds < 1 else 1 if self.seconds < 100 else 0
        return f"{self.seconds:,.{decimals}f} s, {self.megabytes:,.0f} MB"


def once(*command: object) -> Timing:
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), stdout=output, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        output.seek(0)
        errors.seek(0)
        message = errors.read()
        # A gate that fails or cannot decide has still done its work.
        if os.waitstatus_to_exitcode(status) not in (0, 1, 3) or "Traceback" in message:
            raise SystemExit(f"{' '.join(map(str, command))} failed: {message}")
        cpu_seconds = usage.ru_utime + usage.ru_stime
        return Timing(seconds, usage.ru_maxrss / 1024, output.read(), cpu_seconds)


def best(*command: object) -> Timing:
    runs = [once(*command)]
    while len(runs) < _MOST_RUNS and sum(each.seconds for each in runs) < _ENOUGH_SECONDS:
        runs.append(once(*command))
    return min(runs)


def in_turns(*commands: Sequence[object]) -> list[Timing]:
    """The best run of each. They take turns, so that a busy machine slows all alike."""
    rounds = [[once(*command) for command in commands] for _ in range(_TURNS)]
    return [min(runs) for runs in zip(*rounds, strict=True)]


def cachelint(*arguments: object) -> tuple[object, ...]:
    return Path(sys.executable).with_name("cachelint"), *arguments


def script(name: str, *arguments: object) -> tuple[object, ...]:
    return sys.executable, HERE / name, *arguments


def generated(folder: Path, shape: str, rows: int) -> Path:
    """In a process of its own, since a child starts with its parent's peak memory."""
    path = folder / f"{shape}-{rows}.parquet"
    if not path.exists():
        once(*script("generate_log.py", shape, rows, path))
    return path
