"""A file, pipe or URL as something that can be read more than once, and its text line by line."""

import codecs
import io
import json
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import IO

import polars as pl

from cachelint.errors import InputError
from cachelint.log.files.errors import reading
from cachelint.log.schema.undecodable import KEEP_BYTES_APART

STANDARD_INPUT = "-"
MAX_LINE_CHARACTERS = 110_000_000
"""Room for the largest body that is compared, and the rest of its row."""
_PIECE = 1 << 20
_CSV_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "cp1252")

Lines = Iterator[str | None]
"""Each with its line ending. `None` stands for one that is past the limit."""


@dataclass(frozen=True)
class Input:
    name: str
    content: Path | IO[bytes] | str
    """A file, the copy of a pipe, or the URL of an object store."""

    @property
    def is_remote(self) -> bool:
        return isinstance(self.content, str)

    def size(self) -> int:
        """On disk, or 0 if it is remote."""
        if self.is_remote:
            return 0
        with self._opened() as file:
            return file.seek(0, os.SEEK_END)

    def start(self, size: int) -> bytes:
        """The first bytes, decompressed."""
        with self._decompressed() as file:
            return file.read(size)

    def scan_parquet(self) -> pl.LazyFrame:
        if not isinstance(self.content, Path | str):
            return pl.scan_parquet(self._opened())
        return pl.scan_parquet(self.content, glob=self.is_remote)

    def csv_lines(self) -> Lines:
        """In any encoding that a spreadsheet saves in."""
        if self.is_remote:
            return self._remote_lines()
        import chardet

        piece = self._first_piece_beyond_ascii()
        found = chardet.detect(piece, include_encodings=_CSV_ENCODINGS, max_bytes=2 * _PIECE)
        return self._lines(found["encoding"] or "utf-8", MAX_LINE_CHARACTERS)

    def json_lines(self, longest: int = MAX_LINE_CHARACTERS) -> Lines:
        if self.is_remote:
            return self._remote_lines()
        return self._lines(json.detect_encoding(self.start(4)), longest)

    def _first_piece_beyond_ascii(self) -> bytes:
        with self._decompressed() as file:
            # To the end of a line, so that no character is cut in two.
            pieces = iter(lambda: file.read(_PIECE) + file.readline(_PIECE), b"")
            return next((piece for piece in pieces if not piece.isascii()), b"")

    def _lines(self, encoding: str, longest: int) -> Lines:
        if codecs.lookup(encoding).name == "utf-8":
            encoding = "utf-8-sig"
        with self._decompressed() as file:
            text = io.TextIOWrapper(file, encoding, KEEP_BYTES_APART, newline="")
            while line := text.readline(_PIECE):
                yield line if len(line) < _PIECE else _long_line(line, text, longest)

    def _remote_lines(self) -> Lines:
        for batch in pl.scan_lines(self.content).collect_batches():
            for line in batch.to_series():
                yield line.removeprefix("\ufeff") + "\n"

    def _opened(self) -> IO[bytes]:
        assert not isinstance(self.content, str)
        if isinstance(self.content, Path):
            return self.content.open("rb")
        file = os.fdopen(os.dup(self.content.fileno()), "rb")
        file.seek(0)
        return file

    @contextmanager
    def _decompressed(self) -> Iterator[IO[bytes]]:
        from xopen import xopen

        with reading(self.name), self._opened() as file:
            try:
                with xopen(file, "rb", threads=0) as content:
                    yield content
            except Exception as error:  # Each kind of compression has errors of its own.
                raise InputError(
                    f"Cannot read {self.name}: it is cut off or damaged ({type(error).__name__}). "
                    "Check that it is complete."
                ) from error


def _long_line(first_piece: str, text: IO[str], longest: int) -> str | None:
    """Read in pieces, so that no more than the limit is ever held."""
    pieces, length, piece = [first_piece], len(first_piece), first_piece
    while not piece.endswith(("\n", "\r")) and (piece := text.readline(_PIECE)):
        pieces.append(piece)
        length += len(piece)
        if length > longest:
            pieces.clear()
    return "".join(pieces) or None


def open_inputs(paths: Sequence[Path]) -> list[Input]:
    """Pipes are drained side by side, since one program may be writing to all of them."""
    pipes = [path for path in paths if not path.is_file()]
    copies = {}
    if pipes:
        with ThreadPool(len(pipes)) as threads:
            copies = dict(zip(pipes, threads.map(_copy_of_pipe, pipes, 1), strict=True))
    return [Input(str(path), copies.get(path, path)) for path in paths]


def standard_input() -> Input:
    return Input("standard input", _copy_of(sys.stdin.buffer))


def _copy_of_pipe(path: Path) -> IO[bytes]:
    with path.open("rb") as pipe:
        return _copy_of(pipe)


def _copy_of(pipe: IO[bytes]) -> IO[bytes]:
    """The copy has no name, so nothing of it is left however the process ends."""
    copy = tempfile.TemporaryFile()  # noqa: SIM115 (the input keeps it open)
    shutil.copyfileobj(pipe, copy)
    copy.flush()
    return copy
