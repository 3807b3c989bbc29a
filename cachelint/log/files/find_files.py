"""From the files, folders and globs that a user names to the files of a log."""

import glob
import os
import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from cachelint.common.bundled import SAMPLE, SAMPLE_LOG
from cachelint.errors import InputError
from cachelint.log.coverage import LeftOut
from cachelint.log.files.formats import format_by_name, format_of
from cachelint.log.files.inputs import Input

# Hadoop's convention for what is no data, and where Langfuse lists an export's files.
_BOOKKEEPING = re.compile(r"[._].*|manifests")
_NEVER_A_LOG = re.compile(
    r"(readme|license)(\..*)?|thumbs\.db|\._.*"
    r"|.*\.(md|rst|html?|pdf|png|jpe?g|svg|toml|ya?ml|ini|py|ipynb|sh|sql|crc|md5|sha\d+)",
    re.IGNORECASE,
)


def find_files(patterns: Sequence[str], headers: Collection[str], left_out: LeftOut) -> list[Path]:
    """A file that is named or matched is taken as it is. Of a folder's, only the logs are."""
    found: dict[Path, Path] = {}
    for pattern in patterns:
        named = SAMPLE_LOG if pattern == SAMPLE else Path(pattern).expanduser()
        matches = [named] if named.exists() else map(Path, glob.glob(str(named), recursive=True))
        files: list[Path] = []
        for match in matches:
            files += _logs_in(match, headers, left_out) if match.is_dir() else [match]
        if not files:
            problem = "holds no log file" if named.exists() else "matches no file or folder"
            if left_out.files:
                problem += f" ({left_out.files[0]} is in no format that can be read)"
            raise InputError(
                f"{pattern} {problem}. Give a Parquet, JSON or CSV log, or a database."
            )
        found |= {file.resolve(): file for file in sorted(files)}
    # A shell's *.parquet takes in the labels that lie beside a log.
    logs = [file for file in found.values() if not _is_labels(file)] or list(found.values())
    left_out.other_files += [str(file) for file in found.values() if _is_labels(file)]
    read = set(map(str, logs))
    left_out.files = sorted(set(left_out.files) - read)
    left_out.other_files = sorted(set(left_out.other_files) - read)
    return logs


def _is_labels(file: Path) -> bool:
    return ".labels." in f".{file.name}"


def _logs_in(top: Path, headers: Collection[str], left_out: LeftOut) -> Iterator[Path]:
    visited: set[Path] = set()
    walk = os.walk(
        top, onerror=lambda error: left_out.files.append(error.filename), followlinks=True
    )
    for folder, folders, names in walk:
        if Path(folder).resolve() in visited:
            folders.clear()
            continue
        visited.add(Path(folder).resolve())
        for name in list(filter(_BOOKKEEPING.fullmatch, folders)):
            folders.remove(name)
            left_out.other_files.append(str(Path(folder, name)))
        for file in (Path(folder, name) for name in names):
            if not file.is_file():  # A link that leads nowhere, or a pipe.
                left_out.files.append(str(file))
            elif not file.stat().st_size:
                continue
            elif _NEVER_A_LOG.fullmatch(file.name):
                left_out.other_files.append(str(file))
            elif _BOOKKEEPING.fullmatch(file.name):
                may_be_a_log = format_by_name(file.name) is not None
                (left_out.files if may_be_a_log else left_out.other_files).append(str(file))
            elif _can_be_read(file, headers):
                yield file
            else:
                left_out.files.append(str(file))


def _can_be_read(file: Path, headers: Collection[str]) -> bool:
    try:
        return format_of(Input(str(file), file), headers) is not None
    except InputError:
        return False
