"""Counting, hashing and drawing in Polars, for every source whose own engine does not."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence

import orjson
import polars as pl

from cachelint.errors import InputError
from cachelint.log.grouping import Grouping
from cachelint.log.keys.draw import HASH_RANGE, Draw
from cachelint.log.keys.plan import Hashed, KeyPlan
from cachelint.log.keys.span import Delimiters
from cachelint.log.schema.casts import DTYPES
from cachelint.log.schema.fields import FIELDS

Narrow = Callable[[pl.LazyFrame], pl.LazyFrame]
"""From rows as `LogSource.batches` gives them to less of each. It treats every row by itself."""
Scan = Callable[[Narrow], Iterator[pl.DataFrame]]

MAX_GROUPS = 100_000
MAX_FOUND = 100_000
EXAMPLES = 10
KEY_FIELDS = (
    *("request_id", "timestamp", "model", "tenant", "user"),
    *("origin_id", "response_id", "cache_key"),
)
CENSUS = pl.Schema(
    {"group": pl.String()}
    | dict.fromkeys(("rows", "requests", "hits", "unflagged"), pl.Int64())
    | dict.fromkeys(("some_hits", "some_misses"), pl.List(pl.String))
)
"""`rows` counts the misses that are read only as possible origins too. The last two are ids."""
KEYS = pl.Schema(
    {field: DTYPES[FIELDS[field]] for field in KEY_FIELDS}
    | {"group": pl.String()}
    | dict.fromkeys(("request", "identity", "answer"), pl.UInt64())
    | dict.fromkeys(("selected", "cache_hit", "drawn", "crowded"), pl.Boolean())
)
"""The hashes are null where nothing was logged. `identity` is of the request with its scope."""
FOUND = pl.Schema({name: KEYS[name] for name in ("request_id", "timestamp", "cache_hit")})

_HIT, _SELECTED = pl.col("cache_hit"), pl.col("selected")


def census_of(scan: Scan, grouping: Grouping) -> pl.DataFrame:
    def narrow(rows: pl.LazyFrame) -> pl.LazyFrame:
        rows = _with_every_field(rows)
        group = pl.when(_SELECTED).then(grouping.of_rows(rows.collect_schema()))
        return rows.select(group.alias("group"), "request_id", "selected", "cache_hit")

    census = CENSUS.to_frame()
    name, is_hit = pl.col("request_id"), _HIT.fill_null(False)
    for batch in scan(narrow):
        counts = batch.group_by("group").agg(
            rows=pl.len(),
            requests=_SELECTED.sum(),
            hits=is_hit.sum(),
            unflagged=_HIT.null_count(),
            some_hits=name.filter(is_hit).head(EXAMPLES),
            some_misses=name.filter(~is_hit).head(EXAMPLES),
        )
        census = (
            pl.concat([census, counts.cast(CENSUS)])
            .group_by("group")
            .agg(
                pl.col(pl.Int64).sum(),
                pl.col("some_hits", "some_misses").explode().drop_nulls().head(EXAMPLES),
            )
        )
        refuse_too_many_groups(census, grouping)
    return census


def refuse_too_many_groups(census: pl.DataFrame, grouping: Grouping) -> None:
    if len(census) > MAX_GROUPS:
        raise InputError(
            f"--by {' --by '.join(grouping.by)} makes more than {MAX_GROUPS:,} groups. "
            "Narrow --since, or select some with --model, --tenant or --user."
        )


def rows_with_id_in(scan: Scan, any_id: str, columns: Sequence[str]) -> pl.DataFrame:
    def narrow(rows: pl.LazyFrame) -> pl.LazyFrame:
        texts = pl.col(columns).cast(pl.String)
        has_it = (texts == any_id) | texts.str.contains(f'"{any_id}"', literal=True)
        found = _with_every_field(rows).filter(_SELECTED, pl.any_horizontal(has_it))
        return found.select("request_id", "timestamp", _HIT.fill_null(False))

    found = FOUND.to_frame()
    for batch in scan(narrow):
        found = pl.concat([found, batch]).top_k(MAX_FOUND, by=["cache_hit", "timestamp"])
    return found


def keys_of(
    scan: Scan, plan: KeyPlan, grouping: Grouping, scope: Sequence[str], draw: Draw | None
) -> pl.DataFrame:
    def keyed(rows: pl.LazyFrame) -> pl.LazyFrame:
        return _keyed(_with_every_field(rows), plan, grouping, scope)

    if draw is None:
        return pl.concat([KEYS.to_frame(), *scan(keyed)])
    random_key = pl.struct("request_id", "timestamp").hash()
    is_wanted = pl.col("request_id").is_in(list(draw.with_ids))
    is_miss = ~_HIT.fill_null(False)

    def hits(rows: pl.LazyFrame) -> pl.LazyFrame:
        counted = {
            f"slot_{name}": pl.when(draw.under_the_bar(pl.col(name))).then(name)
            for name in ("request", "answer")
        }
        return (
            keyed(rows.filter(~is_miss))
            .with_columns(
                **counted, slot_group="group", drawn=draw.under_the_bar(random_key) | is_wanted
            )
            .filter(pl.col("drawn") | pl.any_horizontal(pl.col(list(counted)).is_not_null()))
        )

    some_hits = _one_for_each_slot(scan(hits))
    lead = pl.col("answer")
    if draw.same_request_only:
        lead = pl.struct("answer", "identity").hash()
    drawn = some_hits.filter("drawn")
    leads = drawn.select(lead).to_series().drop_nulls().implode()
    names = drawn.select(pl.coalesce("origin_id", "response_id")).to_series().drop_nulls().implode()

    def misses(rows: pl.LazyFrame) -> pl.LazyFrame:
        found = {"slot_lead": pl.when(lead.is_in(leads)).then(lead)} | {
            f"slot_{name}": pl.when(pl.col(name).is_in(names)).then(name)
            for name in ("request_id", "response_id")
        }
        return (
            keyed(rows.filter(is_miss))
            .with_columns(
                **found,
                drawn=_SELECTED & (random_key % HASH_RANGE < draw.bar // draw.misses_are_rarer_by),
            )
            .filter(pl.col("drawn") | pl.any_horizontal(pl.col(list(found)).is_not_null()))
        )

    return pl.concat([some_hits, _one_for_each_slot(scan(misses))])


def _one_for_each_slot(batches: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """Every drawn row and, of the others, the earliest that have the same `slot_` columns."""
    drawn, others = [], pl.DataFrame()
    for batch in batches:
        drawn.append(batch.filter("drawn").select(KEYS.names()))
        slot = [name for name in batch.columns if name.startswith("slot_")]
        is_crowded = pl.col("crowded").any() | (pl.col("identity").n_unique() > 1)
        others = (
            pl.concat([others, batch.filter(~pl.col("drawn"))], how="diagonal")
            .with_columns(crowded=is_crowded.over(slot))
            .sort("timestamp", maintain_order=True)
            .unique(slot, keep="first", maintain_order=True)
        )
    return pl.concat([KEYS.to_frame(), *drawn, others], how="diagonal").select(KEYS.names())


def _keyed(
    rows: pl.LazyFrame, plan: KeyPlan, grouping: Grouping, scope: Sequence[str]
) -> pl.LazyFrame:
    request = answer = pl.lit(None, pl.UInt64)
    if plan.request:
        body, *beside = (_hash(each) for each in plan.request)
        request = _combined(body, *beside) if beside else body
    if plan.answer:
        body, *beside = (_hash(each) for each in (plan.answer, *plan.beside_answer))
        answer = _combined(body, *beside) if beside else body
    return (
        rows.with_columns(
            grouping.of_rows(rows.collect_schema()),
            request=pl.coalesce(request, _combined(pl.col("request_hash"))),
            answer=pl.coalesce(answer, _combined(pl.col("response_hash"))),
            response_id=pl.coalesce("response_id", *map(_response_id, plan.response_id_keys)),
            cache_hit=_HIT.fill_null(False),
            drawn=True,
            crowded=False,
        )
        .with_columns(identity=_combined(pl.col("request"), *map(pl.col, scope)))
        .select(KEYS.names())
    )


def _hash(hashed: Hashed) -> pl.Expr:
    body = pl.col(hashed.field)
    longest = max(len(blank.encode()) for blank in hashed.blanks)
    # Looking a text up hashes it, which only the short ones are worth.
    is_blank = pl.when(body.str.len_bytes() <= longest).then(body).is_in(hashed.blanks)
    text = body
    if hashed.span:
        text = pl.coalesce(_within(body, hashed.span), body)
    elif hashed.main_keys:
        main = [_member(body, key) for key in hashed.main_keys]
        text = pl.coalesce(*main, body)
        if others := [*main[1:], *(_member(body, key) for key in hashed.other_keys)]:
            text = pl.concat_str(text, *(each.fill_null("") for each in others), separator="\0")
    return pl.when(body.is_not_null() & ~is_blank.fill_null(False)).then(text.hash())


def _within(body: pl.Expr, span: Delimiters) -> pl.Expr:
    rest = body.str.splitn(span.start, 2).struct[1]
    if not span.end:
        return rest
    pieces = rest.str.splitn(span.end, 3).struct
    return pl.when(pieces[2].is_null()).then(pieces[0]).otherwise(rest)


def _response_id(key: str) -> pl.Expr:
    # Most bodies have their id first, where it is found without parsing them.
    body = pl.col("response_body")
    start = re.escape(orjson.dumps(key).decode())
    first = body.str.extract(rf'^\{{\s*{start}\s*:\s*"([^"\\]+)"')
    return pl.coalesce(first, _member(pl.when(first.is_null()).then(body), key))


def _member(body: pl.Expr, key: str) -> pl.Expr:
    return body.str.json_path_match(f"$[{orjson.dumps(key).decode()}]")


def _combined(first: pl.Expr, *others: pl.Expr) -> pl.Expr:
    """One hash of all, or null where the first is."""
    members = [each.alias(str(at)) for at, each in enumerate((first, *others))]
    return pl.when(first.is_not_null()).then(pl.struct(members).hash())


def _with_every_field(rows: pl.LazyFrame) -> pl.LazyFrame:
    logged = rows.collect_schema()
    return rows.with_columns(
        pl.lit(None, DTYPES[kind]).alias(field)
        for field, kind in FIELDS.items()
        if field not in logged
    )
