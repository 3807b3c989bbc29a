"""From the files, folders and globs that a user names to the files of a log."""

import glob
from collections.abc import Sequence
from pathlib import Path

from cachelint.common.bundled import SAMPLE, SAMPLE_LOG
from cachelint.errors import InputError
from cachelint.log.files.tables import format_by_name

STANDARD_INPUT = "-"


def find_files(patterns: Sequence[str]) -> list[Path]:
    found: dict[Path, Path] = {}
    for pattern in patterns:
        named = SAMPLE_LOG if pattern == SAMPLE else Path(pattern).expanduser()
        matches = [named] if named.exists() else map(Path, glob.glob(str(named), recursive=True))
        files = [file for match in matches for file in _logs_in(match)]
        if not files:
            problem = "holds no log file" if named.exists() else "matches no file or folder"
            raise InputError(
                f"{pattern} {problem}. Give a Parquet, JSON or CSV log, or a ClickHouse URL."
            )
        found |= {file.resolve(): file for file in sorted(files)}
    # A shell's *.parquet takes in the labels that lie beside a log.
    logs = [file for file in found.values() if ".labels." not in file.name]
    return logs or list(found.values())


def _logs_in(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    return [
        file
        for file in path.rglob("*")
        if file.is_file()
        and not any(
            part.startswith((".", "_")) or part == "manifests"
            for part in file.relative_to(path).parts
        )
        and file.stat().st_size
        and (format_by_name(file.name) or _is_bare_json(file))
    ]


def _is_bare_json(file: Path) -> bool:
    """Some gateways name each object after its request, with no extension."""
    if file.suffix[1:].isalpha():
        return False
    with file.open("rb") as content:
        return content.read(1) == b"{"
