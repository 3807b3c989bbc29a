"""cachelint beside each baseline, as the tables of docs/performance.md. It takes 45 minutes."""

import argparse
import json
import os
import shutil
import sys
import tempfile
from collections.abc import Callable
from datetime import date, timedelta
from pathlib import Path

from processes import Timing, best, cachelint, generated, in_turns, once, script

MINI = "sentence-transformers/all-MiniLM-L6-v2"
MPNET = "sentence-transformers/all-mpnet-base-v2"
FIRST_DAY = date(2026, 5, 12)
BENCHMARKS: dict[str, Callable[[argparse.Namespace], None]] = {}


def benchmark(run: Callable[[argparse.Namespace], None]) -> None:
    BENCHMARKS[run.__name__] = run


def row(work: str, ours: Timing, baseline: str, theirs: Timing) -> None:
    ratio = theirs.seconds / ours.seconds
    speed = f"{ratio:.1f}x as fast" if ratio >= 1 else f"{1 / ratio:.1f}x its time"
    processor = f"{ours.cpu_seconds / theirs.cpu_seconds:.2g}x its CPU time"
    print(f"| {work} | {ours} | {baseline} | {theirs} | {speed}, {processor} |", flush=True)


@benchmark
def start(options: argparse.Namespace) -> None:
    typer = best(sys.executable, "-c", "import typer")
    row("`--help`", best(*cachelint("--help")), "`import typer`", typer)


@benchmark
def sample(options: argparse.Namespace) -> None:
    print(f"| `diversity @sample` | {best(*cachelint('diversity', '@sample'))} | | | |", flush=True)


@benchmark
def files(options: argparse.Namespace) -> None:
    log = generated(options.folder, "usual", 1_000_000)
    plain = [script("baselines/incident_query.py", engine, log) for engine in ("chdb", "duckdb")]
    ours, chdb, duckdb = in_turns(cachelint("diversity", log), *plain)
    row("`diversity`, 1M rows", ours, "The plain count in chdb", chdb)
    row("`diversity`, 1M rows", ours, "The plain count in DuckDB", duckdb)


@benchmark
def audit(options: argparse.Namespace) -> None:
    log = generated(options.folder, "usual", 1_000_000)
    triage = best(*cachelint("diversity", log))
    whole = once(*cachelint("audit", log, "--no-model"))
    floor = once(*script("baselines/parse_bodies.py", log))
    row("`audit --no-model`, 1M rows", whole, "Parsing its bodies", floor)
    drawn = best(*cachelint("audit", log, "--no-model", "--sample", 10_000))
    row("The same, `--sample 10000`", drawn, "`diversity`", triage)


@benchmark
def table(options: argparse.Namespace) -> None:
    """The table has a million rows a day."""
    folder = options.folder / "clickhouse"
    if not folder.exists():
        once(*script("load_table.py", generated(options.folder, "usual", 1_000_000), 20, folder))
    for days in (10, 20):
        since, until = FIRST_DAY, FIRST_DAY + timedelta(days=days)
        flags = f"chdb://{folder}", "--since", since, "--until", until
        works = {
            "`diversity`": cachelint("diversity", *flags),
            "`diversity` with stored keys": cachelint("diversity", *flags, "--table", "keyed_logs"),
        }
        if days == 10:
            works["`collapse`"] = cachelint("collapse", *flags)
        plain = script("baselines/incident_query.py", "table", folder, since, until)
        theirs, *ours = in_turns(plain, *works.values())
        for work, timing in zip(works, ours, strict=True):
            row(f"{work}, a table of {days}M rows", timing, "The plain count", theirs)


def _replay(options: argparse.Namespace, name: str, model: str, threshold: float) -> Timing:
    log = options.logs / f"{name}.parquet"
    flags = ["--labels", log.with_suffix(".labels.parquet"), "--embedder", model]
    flags += ["--policy", "raw", "--threshold", threshold, "--format", "json"]
    shutil.rmtree(os.environ["CACHELINT_CACHE_DIR"], ignore_errors=True)
    first, second = once(*cachelint("replay", log, *flags)), best(*cachelint("replay", log, *flags))
    theirs = once(*script("baselines/encode_and_search.py", log, model, threshold))
    _same_hits(first, sum(json.loads(theirs.output)))
    row(f"`replay` of `{name}`, first run", first, "A batched script", theirs)
    row("The same, second run", second, "A batched script", theirs)
    row("`overlap`: 50 thresholds", best(*cachelint("overlap", log, *flags)), "That run", second)
    return first


def _same_hits(ours: Timing, theirs: int) -> None:
    if (hits := json.loads(ours.output)["policies"][0]["hits"]) != theirs:
        print(f"The next rows compare {hits} hits with the baseline's {theirs}.")


@benchmark
def mixed(options: argparse.Namespace) -> None:
    _replay(options, "mixed", MPNET, 0.95)


@benchmark
def faq(options: argparse.Namespace) -> None:
    ours, log = _replay(options, "faq", MINI, 0.8), options.logs / "faq.parquet"
    theirs = once(*script("baselines/gptcache_replay.py", log, MINI, 0.8, 1_000_000))
    (options.folder / "gptcache-hits.json").write_text(theirs.output)
    _same_hits(ours, sum(json.loads(theirs.output)))
    row("`replay` of `faq`, first run", ours, "GPTCache", theirs)


@benchmark
def long(options: argparse.Namespace) -> None:
    """Requests of 47 KB on average."""
    log = generated(options.folder, "long", 500)
    flags = "--policy", "raw", "--embedder", MINI, "--no-model", "--format", "json"
    once(*cachelint("replay", log, *flags))
    second = best(*cachelint("replay", log, *flags))
    theirs = once(*script("baselines/encode_and_search.py", log, MINI, 0.95))
    row("`replay` of long requests, second run", second, "A batched script", theirs)


@benchmark
def judge(options: argparse.Namespace) -> None:
    log = options.logs / "faq.parquet"
    shutil.rmtree(os.environ["CACHELINT_CACHE_DIR"], ignore_errors=True)
    ours = once(*cachelint("audit", log))
    theirs = once(*script("baselines/embed_questions.py", log, MINI))
    row("`audit` of `faq`, first run", ours, "Embedding its questions", theirs)


@benchmark
def search(options: argparse.Namespace) -> None:
    log = generated(options.folder, "vectors", 200_000)
    flags = "--policy", "raw", "--embedder", "column:vector", "--no-model", "--format", "json"
    ours = once(*cachelint("replay", log, *flags))
    theirs = once(*script("baselines/faiss_search.py", log))
    _same_hits(ours, 100_000)
    whole = theirs._replace(seconds=theirs.seconds + float(theirs.output))
    row("`replay`, 200,000 vectors", ours, "FAISS (estimated)", whole)


@benchmark
def extraction(options: argparse.Namespace) -> None:
    print(once(*script("extraction.py")).output, end="", flush=True)


def _flags(out: Path) -> dict[str, tuple[object, ...]]:
    """Of each command, such that it loads no model."""
    vectors = ("--embedder", "column:vector", "--policy", "raw", "--no-model")
    return {
        "diversity": (),
        "collapse": (),
        "inspect": (),
        "pull": ("--output", out / "pulled.parquet"),
        "audit": ("--no-model",),
        "explain": ("req-1", "--no-model"),
        "label": ("--no-model", "--export", out / "sheet.csv", "-o", out / "labels.csv"),
        "replay": (*vectors, "--policy", "fingerprint"),
        "overlap": vectors,
        "gate": ("--policy", "fingerprint", "--no-model"),
        "tune": ("--no-model", "--output", out / "policy.toml"),
        "report": ("--no-model", "--output", out / "report.html"),
    }


@benchmark
def scale(options: argparse.Namespace) -> None:
    shapes = {"templates": 5_000, "giant": 5_000, "long": 500, "unique": 5_000, "agents": 5_000}
    print(f"\n| command | {' | '.join(shapes)} |")
    with tempfile.TemporaryDirectory() as out:
        for command, flags in _flags(Path(out)).items():
            cells = []
            for shape, rows in shapes.items():
                timings = []
                for size in (rows, 10 * rows):
                    Path(out, "sheet.csv").unlink(missing_ok=True)
                    log = generated(options.folder, shape, size)
                    timings.append(str(once(*cachelint(command, log, *flags))))
                cells.append(" → ".join(timings))
            print(f"| `{command}` | {' | '.join(cells)} |", flush=True)


@benchmark
def python(options: argparse.Namespace) -> None:
    for rows in (5_000, 50_000):
        log = generated(options.folder, "agents", rows)
        for command in ("diversity", "collapse", "audit", "replay", "gate"):
            called = once(*script("from_python.py", command, log))
            typed = once(*cachelint(command, log, *_flags(options.folder)[command]))
            row(f"`{command}` from Python, {rows:,} rows", called, "The command", typed)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"Default: all of {', '.join(BENCHMARKS)}.")
    parser.add_argument("--folder", type=Path, default=Path("out"), help="For generated logs.")
    parser.add_argument("--logs", type=Path, help="The folder of mixed.parquet and faq.parquet.")
    options = parser.parse_args()
    options.folder = options.folder.resolve()
    options.folder.mkdir(parents=True, exist_ok=True)
    os.environ["CACHELINT_CACHE_DIR"] = str(options.folder / "store")
    print("| work | cachelint | baseline | its figures | cachelint is or takes |")
    for name in options.names or BENCHMARKS:
        if name in ("mixed", "faq", "judge") and not options.logs:
            print(f"{name} is skipped without --logs.", file=sys.stderr)
        else:
            BENCHMARKS[name](options)
