"""Which of a log's rows can be used."""

from collections.abc import Iterator
from itertools import chain

import polars as pl

from cachelint.errors import InputError
from cachelint.log.coverage import LeftOut
from cachelint.log.files.errors import reading
from cachelint.log.files.frame_fields import FrameFields
from cachelint.log.files.places import PLACE
from cachelint.log.schema.casts import complaint
from cachelint.log.schema.columns import Columns
from cachelint.log.schema.fields import FIELDS, words_of
from cachelint.log.unreadable import Unreadable

_ESSENTIAL = ("cache_hit", "timestamp")
"""Without these a row cannot be placed. Any other cell that cannot be read counts as blank."""
_OPTIONAL = [
    field
    for field, kind in FIELDS.items()
    if kind in ("number", "flag", "time") and field not in _ESSENTIAL
]
_HIT_WORDS = {"cache", "cached", "hit"}
_WORDS_BESIDE_HIT = {"is", "was", "from", "served", "status", "semantic", "x"}
# Of several reasons for leaving a row out, the first counts.
_REASONS = {
    "is_older": "older versions of a row",
    "is_skipped": "deleted rows and calls that are no completions",
    "has_failed": "failed calls",
}


class Rows:
    """`scan` has every row, numbered by `PLACE`. `usable` has those that are requests.

    Both have the log's own columns, and `fields` gives the expressions that read them. The other
    rows are counted in `unreadable` and `left_out`.
    """

    def __init__(
        self, scan: pl.LazyFrame, columns: Columns, unreadable: Unreadable, left_out: LeftOut
    ) -> None:
        self.name = columns.log_name
        self.columns = columns
        self.unreadable = unreadable
        self.left_out = left_out
        self.scan = scan
        with reading(self.name):
            self.fields = FrameFields(scan.collect_schema(), columns)
            self.fields.settle_order_of_dates(scan)
            self.usable = self._usable_rows()

    def _usable_rows(self) -> pl.LazyFrame:
        """Without old versions, deleted and failed rows, and those that cannot be read."""
        rows = self._facts()
        places = rows[PLACE]
        for fact, reason in _REASONS.items():
            if count := int(rows[fact].sum()):
                self.left_out.rows[reason] = count
                rows = rows.filter(~pl.col(fact))
        rows = self._without_unreadable(rows)
        self._count_strays(rows.filter("is_void")[PLACE])
        rows = rows.filter(~pl.col("is_void"))
        for field in _OPTIONAL:
            if count := int(rows[field].sum()):
                self.left_out.cells[field] = count
        if rows.is_empty() and self.unreadable.rows:
            raise nothing_readable(self.name, self.unreadable)
        if len(rows) == len(places):
            return self.scan
        unusable = places.filter(~places.is_in(rows[PLACE].implode()))
        return self.scan.filter(~pl.col(PLACE).is_in(unusable.implode()))

    def _facts(self) -> pl.DataFrame:
        """What decides whether a row can be used. A field's column marks its unreadable cells."""
        fields, columns = self.fields, self.columns
        hit = fields.field("cache_hit")
        keys = {f"key{at}": _column(name) for at, name in enumerate(columns.row_key)}
        rows = self.scan.select(
            PLACE,
            *(fields.unreadable(field).alias(field) for field in _ESSENTIAL),
            *(fields.unreadable(field).is_not_null().alias(field) for field in _OPTIONAL),
            **keys,
            version=_column(columns.row_version) if columns.row_version else pl.lit(0),
            is_skipped=fields.any_of(columns.skip),
            has_failed=fields.any_of(columns.failed) & ~hit.fill_null(False),
            is_void=pl.all_horizontal(
                fields.field(name).is_null() for name in ("model", *_ESSENTIAL)
            ),
            other_hit_column=pl.when(hit.is_null()).then(self._other_hit_column()),
        ).collect(engine="streaming")
        if not keys:
            return rows.with_columns(is_older=False)
        # Deleted versions take part too, or the row that they replaced would come back.
        has_key = pl.col(list(keys)[-1]).cast(pl.String).fill_null("") != ""
        newest_first = (pl.col("version").cast(pl.Float64, strict=False), "version", PLACE)
        return (
            rows.sort(newest_first, descending=True, nulls_last=True)
            .with_columns(is_older=has_key & ~pl.struct(list(keys)).is_first_distinct())
            .sort(PLACE)
        )

    def _other_hit_column(self) -> pl.Expr:
        """The name of an unused column that calls a row a hit, as after a change of loggers."""
        found = []
        for name in _other_hit_columns(self.columns):
            says_hit = self.fields.value(self.columns.find(name)[0], "flag")
            found.append(pl.when(says_hit).then(pl.lit(name)))
        return pl.coalesce(*found, pl.lit(None, pl.String))

    def _without_unreadable(self, rows: pl.DataFrame) -> pl.DataFrame:
        for field in _ESSENTIAL:
            if len(bad := rows.select(PLACE, field).drop_nulls()):
                at, text = bad.row(0)
                where = f'row {at + 1:,}: "{self.columns.of_field[field][0].written}"'
                self.unreadable.add(complaint(where, text, FIELDS[field]), len(bad))
                rows = rows.filter(pl.col(field).is_null())
        if len(bad := rows.select(PLACE, "other_hit_column").drop_nulls()):
            at, other = bad.row(0)
            usual = self.columns.of_field["cache_hit"][0].written
            self.unreadable.add(
                f'row {at + 1:,} is a hit by "{other}", and has no "{usual}"; '
                f"give --map 'cache_hit={usual} | {other}'",
                len(bad),
            )
        return rows.filter(pl.col("other_hit_column").is_null())

    def _count_strays(self, void: pl.Series) -> None:
        """An empty row is nothing. One with other content may be a request that was mangled."""
        if len(void):
            rows = self.scan.filter(pl.col(PLACE).is_in(void.implode())).collect()
            texts = pl.selectors.string().str.strip_chars().replace("", None)
            has_content = pl.any_horizontal(pl.exclude(PLACE).is_not_null())
            if len(strays := rows.with_columns(texts).filter(has_content)[PLACE]):
                self.unreadable.add(
                    f"row {strays[0] + 1:,} has no model, time or hit flag", len(strays)
                )


def columns_read(columns: Columns) -> set[str]:
    """Those that `Rows` and its fields need. A source that pays for each leaves the rest out."""
    choices = chain(*columns.of_field.values(), *columns.skip, *columns.failed)
    names = {name for choice in choices for name in (choice.column, choice.keys_column)}
    names |= {*columns.row_key, columns.row_version or "", *_other_hit_columns(columns)}
    return names - {""}


def _other_hit_columns(columns: Columns) -> Iterator[str]:
    used = columns.feeding("cache_hit")
    for name in columns.present if used else ():
        words = set(words_of(name)) - _WORDS_BESIDE_HIT
        if name not in used and words and words <= _HIT_WORDS:
            yield name


def _column(name: str) -> pl.Expr:
    return pl.selectors.by_name(name).as_expr()


def nothing_readable(name: str, unreadable: Unreadable) -> InputError:
    return InputError(
        f"No row of {name} can be read: {unreadable.first_reason}. Correct it, or use --map."
    )
