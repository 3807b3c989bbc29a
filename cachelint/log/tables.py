"""Open a file of rows by its format. Logs, labels and lists of changes all come through here."""

import csv
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from cachelint.errors import InputError, first_line
from cachelint.log.casts import cast_column
from cachelint.log.fields import Kind, plain_name

_LINES_ABOVE_THE_HEADER = 30
_DELIMITERS = ",;\t|"


def read_table(path: Path, kinds: Mapping[str, Kind], *required: Collection[str]) -> pl.DataFrame:
    """The columns of `kinds` that a small file has. It needs one name of each of `required`."""
    with reading(str(path)):
        frame = scan_table(path, kinds).collect()
        present: dict[str, str] = {}
        for name in kinds:
            columns = [column for column in frame.columns if plain_name(column) == plain_name(name)]
            if len(columns) > 1 or f"{name}_duplicated_0" in frame.columns:
                raise InputError(f'{path} has several "{name}" columns. Keep one.')
            present |= dict.fromkeys([name] * len(columns), "".join(columns))
        for choices in required:
            if not present.keys() & set(choices):
                raise InputError(
                    f"{path} has no {' or '.join(choices)} column. Add one, with that header."
                )
        frame = frame.select(
            cast_column(column, frame.schema[column], kinds[name]).alias(name)
            for name, column in present.items()
        )
    return frame.filter(pl.any_horizontal(pl.all().is_not_null()))


def scan_table(path: Path, headers: Collection[str]) -> pl.LazyFrame:
    """`headers` are the names by which to know the header line of a CSV file."""
    path.stat()
    suffix = re.sub(r"\.(gz|zst)$", "", path.name.lower()).rpartition(".")[2]
    if suffix in ("parquet", "pq", "parq"):
        return pl.scan_parquet(path, glob=False)
    if suffix in ("jsonl", "ndjson"):
        return pl.scan_ndjson(path, infer_schema_length=None)
    if suffix == "json":
        return pl.read_json(path, infer_schema_length=None).lazy()
    return _scan_csv(path, set(map(plain_name, headers)))


def _scan_csv(path: Path, headers: set[str]) -> pl.LazyFrame:
    lines = pl.scan_lines(path, glob=False).head(_LINES_ABOVE_THE_HEADER).collect().to_series()
    known = [
        len(headers & set(map(plain_name, re.split(f"[{_DELIMITERS}]", line)))) for line in lines
    ]
    if max(known, default=0) < 2:
        raise InputError(f"{path} has no header line. Start it with one that names the columns.")
    header = known.index(max(known))
    delimiter = csv.Sniffer().sniff(lines[header], _DELIMITERS).delimiter
    return pl.scan_csv(path, separator=delimiter, skip_lines=header, infer_schema=False, glob=False)


@contextmanager
def reading(name: str) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError as error:
        raise InputError(f"{name} does not exist. Check the path.") from error
    except (pl.exceptions.PolarsError, csv.Error, OSError) as error:
        raise InputError(
            f"Cannot read {name}: {first_line(error)}. "
            "Check that it is complete and, if it is text, saved as UTF-8."
        ) from error
