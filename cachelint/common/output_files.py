"""Output files are written whole or not at all, and never over an input."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import orjson

from cachelint.errors import InputError


def check_output(
    path: Path, suffixes: Iterable[str], inputs: Iterable[Path | None], new: bool = False
) -> None:
    """Refuse a bad path before the work is done."""
    suffixes = list(suffixes)
    if suffixes and path.suffix.lower() not in suffixes:
        raise InputError(f"Cannot write {path}: the name must end in {' or '.join(suffixes)}.")
    if path.is_dir():
        raise InputError(f"Cannot write {path}: it is a folder. Name a file.")
    if new and path.exists():
        raise InputError(f"Cannot write {path}: it exists, and may hold work. Choose another name.")
    if path.exists() and any(each and each.exists() and path.samefile(each) for each in inputs):
        raise InputError(f"Cannot write {path}: it is an input. Choose another name.")


def write_whole(path: Path, content: bytes, private: bool = False) -> None:
    with writing_whole(path, private) as file:
        file.write(content)


@contextmanager
def writing_whole(path: Path, private: bool = False) -> Iterator[BinaryIO]:
    target = path.resolve()
    draft = target.with_name(f".{target.name}.{os.getpid()}.tmp")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.touch(0o600 if private else 0o666)
            with draft.open("wb") as file:
                yield file
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Choose another place.") from error


def append_record(path: Path, record: dict[str, Any]) -> bool:
    """Add a line to a JSON Lines file, unless it has that line already."""
    line = orjson.dumps(record)
    try:
        content = path.read_bytes().rstrip() if path.exists() else b""
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Choose another file.") from error
    if is_new := line not in content.splitlines():
        write_whole(path, b"\n".join(filter(None, [content, line])) + b"\n")
    return is_new
