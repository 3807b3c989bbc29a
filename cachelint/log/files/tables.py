"""Open files of rows by their format. Logs, labels and lists of changes all come through here."""

import csv
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import groupby, islice
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import polars as pl

from cachelint.errors import InputError, first_line
from cachelint.log.files.json_rows import records_in, spooled
from cachelint.log.schema.casts import cast_checked
from cachelint.log.schema.fields import Kind, plain_name
from cachelint.log.unreadable import Unreadable

Place = Path | str
"""A local file, or the URL of an object store."""

_FORMATS = {
    **dict.fromkeys(("parquet", "pq", "parq"), "parquet"),
    **dict.fromkeys(("jsonl", "ndjson"), "jsonl"),
    **dict.fromkeys(("csv", "tsv"), "csv"),
    "json": "json",
}
_LINES_ABOVE_THE_HEADER = 30
_DELIMITERS = ",;\t|"
_OVERFLOW = "cachelint:overflow"


def read_table(
    path: Path, kinds: Mapping[str, Kind], *required: Collection[str], others: bool = False
) -> pl.DataFrame:
    """The columns of `kinds` that a small file has. It needs one name of each of `required`."""
    unreadable = Unreadable()
    with reading(str(path)):
        frame = scan_tables([path], kinds, unreadable).collect()
        if unreadable.rows:
            raise InputError(f"{unreadable.first_reason}. Correct it.")
        present: dict[str, str] = {}
        for name in kinds:
            columns = [column for column in frame.columns if plain_name(column) == plain_name(name)]
            if len(columns) > 1:
                raise InputError(f'{path} has several "{name}" columns. Keep one.')
            if columns:
                present[name] = columns[0]
        for choices in required:
            if not present.keys() & set(choices):
                raise InputError(
                    f"{path} has no {' or '.join(choices)} column. Add one, with that header."
                )
        rest = [name for name in frame.columns if others and name not in present.values()]
        frame = frame.select(
            *(
                cast_checked(
                    f'{path}: "{column}"',
                    pl.selectors.by_name(column).as_expr(),
                    frame.schema[column],
                    kinds[name],
                ).alias(name)
                for name, column in present.items()
            ),
            *map(pl.selectors.by_name, rest),
        )
    blank = pl.selectors.string().str.strip_chars().replace("", None)
    has_content = frame.with_columns(blank).select(pl.any_horizontal(pl.all().is_not_null()))
    return frame.filter(has_content.to_series())


def format_by_name(name: str) -> str | None:
    return _FORMATS.get(re.sub(r"\.(gz|zstd?)$", "", name.lower()).rpartition(".")[2])


def scan_tables(
    places: Sequence[Place], headers: Collection[str], unreadable: Unreadable
) -> pl.LazyFrame:
    """`headers` are the names by which to know the header line of a CSV file."""
    scans: list[pl.LazyFrame] = []
    formats = [(place, _format(place)) for place in places]
    # JSON often comes as one file a request, so those are read in one go.
    for is_json, group in groupby(formats, lambda each: each[1].startswith("json")):
        if is_json:
            records = (each for item in group for each in _records(*item, unreadable))
            scans += spooled(records, unreadable)
            continue
        for place, format in group:
            with reading(str(place)):
                if format == "parquet":
                    scan = pl.scan_parquet(place, glob=isinstance(place, str))
                else:
                    scan = _scan_csv(place, set(map(plain_name, headers)), unreadable)
                names = scan.collect_schema().names()
            partition = _partition(place).items()
            scans.append(
                scan.with_columns(
                    pl.lit(value, pl.String).alias(name)
                    for name, value in partition
                    if name not in names
                )
            )
    return pl.concat(scans, how="diagonal_relaxed") if scans else pl.LazyFrame()


def _format(place: Place) -> str:
    if isinstance(place, str):
        return format_by_name(place) or "parquet"
    with reading(str(place)):
        if not place.stat().st_size:
            return "jsonl"
        if by_name := format_by_name(place.name):
            return by_name
        first = next(filter(bytes.strip, _lines(place)), b"").lstrip(b"\xef\xbb\xbf \t")
    return "parquet" if first[:4] == b"PAR1" else "json" if first[:1] in (b"{", b"[") else "csv"


def _partition(place: Place) -> dict[str, str | None]:
    """Hive's folders: `day=2026-07-06/model=small/`."""
    found = re.findall(r"(?:^|/)(\w+)=([^/*]+)(?=/)", Path(place).as_posix())
    return {
        name: None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)
        for name, value in found
    }


def _lines(place: Place) -> Iterator[bytes]:
    if isinstance(place, str):
        for batch in pl.scan_lines(place).collect_batches():
            yield from batch.to_series().cast(pl.Binary)
        return
    from xopen import xopen

    with xopen(place, "rb", threads=0) as content:
        yield from content


def _records(place: Place, format: str, unreadable: Unreadable) -> Iterator[dict[str, Any]]:
    partition = _partition(place)
    with reading(str(place)):
        for record in records_in(str(place), _lines(place), format == "jsonl", unreadable):
            yield partition | record if partition else record


def _scan_csv(place: Place, headers: set[str], unreadable: Unreadable) -> pl.LazyFrame:
    lines = [line.decode("utf-8-sig") for line in islice(_lines(place), _LINES_ABOVE_THE_HEADER)]
    ends_in_return = len(lines) == 1 and "\r" in lines[0].rstrip()
    lines = lines[0].split("\r", _LINES_ABOVE_THE_HEADER)[:-1] if ends_in_return else lines
    known = [
        len(headers & set(map(plain_name, re.split(f"[{_DELIMITERS}]", line[:10_000]))))
        for line in lines
    ]
    if not any(known):
        raise InputError(
            f"{place} has no header line with a column that cachelint knows. "
            "Give Parquet, JSON, or CSV that starts with the names of its columns."
        )
    at = known.index(max(known))
    delimiter = max(_DELIMITERS, key=lines[at].count)
    names = [
        name.strip()
        for name in next(csv.reader([lines[at]], delimiter=delimiter, skipinitialspace=True))
    ]
    if repeated := [name for name in names if name and names.count(name) > 1]:
        raise InputError(f'{place} has several "{repeated[0]}" columns. Keep one.')
    scan = pl.scan_csv(
        place,
        has_header=False,
        separator=delimiter,
        eol_char="\r" if ends_in_return else "\n",
        skip_lines=at + 1,
        schema={
            name or f"column {number}": pl.String for number, name in enumerate([*names, _OVERFLOW])
        },
        null_values="\\N",
        truncate_ragged_lines=True,
        missing_columns="insert",
        raise_if_empty=False,
        glob=isinstance(place, str),
    )
    overflows = (pl.col(_OVERFLOW).str.strip_chars() != "").fill_null(False)
    if len(ragged := scan.select(overflows.arg_true()).collect(engine="streaming")):
        unreadable.add(
            f"{place}, row {ragged.item(0, 0) + 1} has more cells than the header", len(ragged)
        )
    return scan.filter(~overflows).drop(_OVERFLOW)


@contextmanager
def reading(name: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        # Polars adds its whole expression to an error that was raised inside one.
        raise InputError(str(error).partition("\n\nThis error occurred")[0]) from error
    except FileNotFoundError as error:
        raise InputError(f"{name} does not exist. Check the path.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{name} is not UTF-8 text. Save it as UTF-8.") from error
    except (pl.exceptions.PolarsError, csv.Error, OSError, EOFError) as error:
        raise InputError(
            f"Cannot read {name}: {first_line(error)}. "
            "Check that it is complete and, if it is text, saved as UTF-8."
        ) from error
