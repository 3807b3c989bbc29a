"""Open files of rows by their format. Logs, labels and lists of changes all come through here."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import groupby
from pathlib import Path
from urllib.parse import unquote

import polars as pl

from cachelint.errors import InputError
from cachelint.log.files.csv_rows import read_csv
from cachelint.log.files.errors import reading as reading
from cachelint.log.files.formats import Format, format_of
from cachelint.log.files.formats import format_by_name as format_by_name
from cachelint.log.files.inputs import Input, open_inputs
from cachelint.log.files.json_rows import json_records
from cachelint.log.files.places import PLACE, numbered
from cachelint.log.files.spool import Record, spooled
from cachelint.log.schema.casts import as_text, cast, complaint
from cachelint.log.schema.fields import Kind, plain_name
from cachelint.log.schema.times import day_comes_first
from cachelint.log.unreadable import Unreadable


def read_table(
    path: Path, kinds: Mapping[str, Kind], *required: Collection[str], others: bool = False
) -> pl.DataFrame:
    """The columns of `kinds` that a small file has. It needs one name of each of `required`."""
    unreadable = Unreadable()
    with reading(str(path)):
        frame = scan_tables(open_inputs([path]), kinds, unreadable, may_be_cut=False).collect()
        frame = frame.drop(PLACE, strict=False)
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
    known = [
        _checked(path, frame[name_there], name, kinds[name]) for name, name_there in present.items()
    ]
    rest = [frame[name] for name in frame.columns if others and name not in present.values()]
    frame = pl.DataFrame([*known, *rest])
    blank = pl.selectors.string().str.strip_chars().replace("", None)
    has_content = frame.with_columns(blank).select(pl.any_horizontal(pl.all().is_not_null()))
    return frame.filter(has_content.to_series())


def _checked(path: Path, cells: pl.Series, name: str, kind: Kind) -> pl.Series:
    frame, column = cells.to_frame("cell"), pl.col("cell")
    day_first = None
    if kind == "time" and cells.dtype == pl.String:
        day_first = day_comes_first(frame.lazy(), column)
    value, unreadable = cast(column, cells.dtype, kind, day_first)
    with reading(str(path)):
        if unreadable is not None:
            bad = frame.select(unreadable).with_row_index("row", 1).drop_nulls()
            for row, text in bad.head(1).iter_rows():
                where = f'{path}, row {row:,}: "{name}"'
                raise InputError(f"{complaint(where, text, kind)}. Correct it.")
        return frame.select(value.alias(name)).to_series()


def scan_tables(
    files: Sequence[Input], headers: Collection[str], unreadable: Unreadable, may_be_cut: bool
) -> pl.LazyFrame:
    """`headers` are the names by which to know the header line of a CSV file.

    Each row has its `PLACE`.
    """
    scans: list[pl.LazyFrame] = []
    partitions: dict[int, Record] = {}
    formats = [(file, format_of(file, headers) or "csv") for file in files]
    csv_headers: list[pl.LazyFrame] = []

    def records_in(file: Input, format: Format) -> Iterator[Record]:
        partition = _partition(file)
        with reading(file.name):
            if format == "csv":
                names, records = read_csv(file, headers, unreadable, may_be_cut)
                csv_headers.append(pl.LazyFrame(schema=dict.fromkeys(names, pl.String)))
            else:
                records = json_records(file, format == "jsonl", unreadable)
            for record in records:
                yield partition | record if partition else record

    for is_parquet, group in groupby(formats, lambda each: each[1] == "parquet"):
        if is_parquet:
            for file, _ in group:
                partitions[len(scans)] = _partition(file)
                scans.append(_scan_parquet(file))
        else:
            # Text often comes as one file a request, so those are read in one go.
            scans += spooled(record for each in group for record in records_in(*each))
    scans = [
        _with_partition(scan, partitions.get(at, {})) for at, scan in enumerate(numbered(scans))
    ]
    # A column that no row reaches is still one of its file's.
    scans = [*numbered(csv_headers), *scans]
    return _with_one_spelling(_stacked(scans)) if scans else pl.LazyFrame()


def _partition(file: Input) -> Record:
    """Hive's folders: `day=2026-07-06/model=small/`."""
    found = re.findall(r"(?:^|/)(\w+)=([^/*]+)(?=/)", Path(file.name).as_posix())
    return {
        name: None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)
        for name, value in found
    }


def _scan_parquet(file: Input) -> pl.LazyFrame:
    with reading(file.name):
        scan = file.scan_parquet()
        # A broken file fails here, under its own name. Asked itself, the scan would be resolved,
        # and Polars would no longer number its rows as it reads them.
        scan.clone().collect_schema()
    return scan


def _with_partition(scan: pl.LazyFrame, partition: Record) -> pl.LazyFrame:
    names = scan.collect_schema().names()
    return scan.with_columns(
        pl.lit(value, pl.String).alias(name)
        for name, value in partition.items()
        if name not in names
    )


def _stacked(scans: list[pl.LazyFrame]) -> pl.LazyFrame:
    """A column whose type differs between the files is read as text in all."""
    schemas = [scan.collect_schema() for scan in scans]
    types = defaultdict(set)
    for schema in schemas:
        for name, dtype in schema.items():
            types[name].add(dtype)
    mixed = {name for name, found in types.items() if len(found - {pl.Null()}) > 1}
    alike = [
        scan.with_columns(_text_of(name, schema) for name in schema if name in mixed)
        for scan, schema in zip(scans, schemas, strict=True)
    ]
    return pl.concat(alike, how="diagonal_relaxed")


def _with_one_spelling(scan: pl.LazyFrame) -> pl.LazyFrame:
    """`cacheHit` in some rows and `cache_hit` in others are one column, unless they disagree."""
    schema = scan.collect_schema()
    spellings = defaultdict(list)
    for name in filter(plain_name, schema):
        spellings[plain_name(name)].append(name)
    for names in spellings.values():
        if len(names) == 1:
            continue
        texts = [_text_of(name, schema).replace("", None) for name in names]
        merged = pl.coalesce(texts).alias(names[0])
        disagree = pl.any_horizontal(text != merged for text in texts).any()
        if not scan.select(disagree).collect(engine="streaming").item():
            scan = scan.with_columns(merged).drop(pl.selectors.by_name(names[1:]))
    return scan


def _text_of(name: str, schema: pl.Schema) -> pl.Expr:
    return as_text(pl.selectors.by_name(name).as_expr(), schema[name]).alias(name)
