"""From the files that a user names to the rows that can be used."""

import shutil
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

import polars as pl

from cachelint.errors import InputError, NoEvidenceError
from cachelint.log.coverage import LeftOut
from cachelint.log.files.find_files import STANDARD_INPUT, find_files
from cachelint.log.files.frame_fields import LOCATOR, FrameFields
from cachelint.log.files.tables import Place, reading, scan_tables
from cachelint.log.schema.casts import complaint
from cachelint.log.schema.columns import Columns
from cachelint.log.schema.fields import FIELDS
from cachelint.log.schema.gateway import known_headers
from cachelint.log.unreadable import Unreadable


class FileRows:
    """`scan` has every row, numbered by `LOCATOR`. `usable` has those that are requests.

    Both have the files' own columns, and `fields` gives the expressions that read them.
    """

    def __init__(
        self, patterns: Sequence[str], mapping: Mapping[str, str], gateway: str | None
    ) -> None:
        names = ["standard input" if each == STANDARD_INPUT else each for each in patterns]
        self.name = ", ".join(names)
        self.unreadable = Unreadable()
        self.left_out = LeftOut()
        headers = [*FIELDS, *known_headers(), *mapping.values()]
        with reading(self.name):
            scan = scan_tables(self._places(patterns), headers, self.unreadable)
            schema = scan.collect_schema()
        if self.unreadable.rows and not schema:
            raise _nothing_readable(self.name, self.unreadable)
        if not schema:
            raise NoEvidenceError(f"{self.name} is empty, so nothing was checked.")
        self.columns = Columns(self.name, schema.names(), mapping, gateway, lambda: scan)
        self.columns.require_log()
        self.fields = FrameFields(schema, self.columns)
        self.scan = scan.with_row_index(LOCATOR)
        with reading(self.name):
            self.usable = self._usable_rows()

    def _places(self, patterns: Sequence[str]) -> list[Place]:
        urls = [each for each in patterns if "://" in each]
        self.paths = find_files([each for each in patterns if each not in (*urls, STANDARD_INPUT)])
        places: list[Place] = [*self.paths, *urls]
        if STANDARD_INPUT in patterns:
            places.append(Path(STANDARD_INPUT))
        return [self._rereadable(each) for each in places]

    def _rereadable(self, place: Place) -> Place:
        """A pipe can be read only once."""
        is_input = place == Path(STANDARD_INPUT)
        if isinstance(place, str) or (place.is_file() and not is_input):
            return place
        self._piped = copy = tempfile.NamedTemporaryFile(prefix="cachelint-input-")  # noqa: SIM115
        with sys.stdin.buffer if is_input else place.open("rb") as pipe:
            shutil.copyfileobj(pipe, copy)
        copy.flush()
        return Path(copy.name)

    def _usable_rows(self) -> pl.LazyFrame:
        """Without old versions, deleted and failed rows, and those that cannot be read."""
        fields, columns = self.fields, self.columns
        hit = fields.field("cache_hit")
        is_void = pl.all_horizontal(
            fields.field(name).is_null() for name in ("model", "cache_hit", "timestamp")
        )
        keys = {
            f"key{at}": pl.selectors.by_name(name).as_expr()
            for at, name in enumerate(columns.row_key)
        }
        version = (
            pl.selectors.by_name(columns.row_version).as_expr()
            if columns.row_version
            else pl.lit(0)
        )
        rows = self.scan.select(
            LOCATOR,
            **keys,
            version=version,
            dropped=fields.any_of(columns.skip)
            | (fields.any_of(columns.failed) & ~hit.fill_null(False)),
            cache_hit=fields.unreadable("cache_hit"),
            timestamp=fields.unreadable("timestamp"),
            void=is_void,
        ).collect(engine="streaming")
        if keys:
            # The newest version first, and only then deletions, or a deleted row comes back.
            has_key = pl.col(list(keys)[-1]).cast(pl.String).fill_null("") != ""
            newest_first = (
                pl.col("version").cast(pl.Float64, strict=False),
                pl.col("version"),
                pl.col(LOCATOR),
            )
            is_older = has_key & ~pl.struct(list(keys)).is_first_distinct()
            rows = (
                rows.sort(newest_first, descending=True, nulls_last=True)
                .with_columns(dropped=pl.col("dropped") | is_older)
                .sort(LOCATOR)
            )
        bad = rows.filter(~pl.col("dropped"), pl.coalesce("cache_hit", "timestamp").is_not_null())
        for field in ("cache_hit", "timestamp"):
            for at, text in bad.select(LOCATOR, field).drop_nulls().head(1).iter_rows():
                where = f'row {at + 1:,}: "{columns.of_field[field][0].written}"'
                self.unreadable.add(complaint(where, text, FIELDS[field]), 0)
        self.unreadable.rows += len(bad)
        self._count_strays(rows.filter("void", ~pl.col("dropped"))[LOCATOR])
        unusable = rows.filter(
            pl.col("dropped") | pl.col("void") | pl.col(LOCATOR).is_in(bad[LOCATOR].implode())
        )[LOCATOR]
        if self.unreadable.rows and len(unusable) == len(rows):
            raise _nothing_readable(self.name, self.unreadable)
        return (
            self.scan.filter(~pl.col(LOCATOR).is_in(unusable.implode()))
            if len(unusable)
            else self.scan
        )

    def _count_strays(self, void: pl.Series) -> None:
        """An empty row is nothing. One with other content may be a request that was mangled."""
        if len(void):
            rows = self.scan.filter(pl.col(LOCATOR).is_in(void.implode())).collect()
            texts = pl.selectors.string().str.strip_chars().replace("", None)
            has_content = pl.any_horizontal(pl.exclude(LOCATOR).is_not_null())
            if len(strays := rows.with_columns(texts).filter(has_content)[LOCATOR]):
                self.unreadable.add(
                    f"row {strays[0] + 1:,} has no model, time or hit flag", len(strays)
                )


def _nothing_readable(name: str, unreadable: Unreadable) -> InputError:
    return InputError(
        f"No row of {name} can be read: {unreadable.first_reason}. Correct it, or use --map."
    )
