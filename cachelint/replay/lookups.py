"""A log's requests as one policy's cache would see them."""

import sys
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from contextlib import redirect_stdout

import numpy as np
import orjson
import polars as pl

from cachelint.errors import InputError, NoEvidenceError
from cachelint.log.loading import load_traffic
from cachelint.log.schema.fields import FIELDS, REQUEST_PARTS
from cachelint.log.source import LogSource
from cachelint.log.traffic import Traffic
from cachelint.models.embedder import Embedder, Vectors, unit_rows
from cachelint.models.models import Models
from cachelint.pipeline.functions import Function, FunctionError
from cachelint.pipeline.keys import CacheKey, cache_key
from cachelint.pipeline.policy import Policy
from cachelint.replay.cache import MISS, Indices
from cachelint.replay.recheck import estimated_vectors
from cachelint.replay.simulator import Lookups
from cachelint.request.parse import request_fields
from cachelint.templates.parts import Extraction

Keys = list[CacheKey | None]


def traffic_for(source: LogSource, policies: Sequence[Policy], more: Sequence[str] = ()) -> Traffic:
    """With whatever the policies read beyond the standard fields.

    A policy forms its own hits, so for one the log need not come from a cache.
    """
    named = [name for each in policies if isinstance(each.scope, tuple) for name in each.scope]
    named += filter(None, (each.vector_column for each in policies))
    extra = [name for name in dict.fromkeys(named) if name not in FIELDS]
    keep_bodies = any(each.reads_bodies for each in policies)
    return load_traffic(source, [*extra, *more], keep_bodies, may_be_uncached=bool(policies))


def replayable(traffic: Traffic, latest: int | None = None) -> pl.DataFrame:
    """A sample is an unbroken stretch of time: thinning the traffic would thin its repeats."""
    rows = traffic.rows.filter("selected", pl.col("request").is_not_null())
    if rows.is_empty():
        raise NoEvidenceError(
            "Every request body in the window is blank or redacted. "
            f"{traffic.coverage.gateway.bodies_advice}"
        )
    return rows.tail(latest or len(rows))


def extractions_of(rows: pl.DataFrame, traffic: Traffic, policy: Policy) -> dict[int, Extraction]:
    """Each distinct request among `rows`, as the policy's templates split it."""
    positions = rows["request"].unique().sort().to_list()
    if policy.templates is None or policy.templates is traffic.templates:
        return {at: traffic.extractions[at] for at in positions}
    return {at: policy.templates.extract(traffic.requests[at]) for at in positions}


def cache_keys(policy: Policy, traffic: Traffic, rows: pl.DataFrame) -> Keys:
    columns = dict(traffic.scope)
    if isinstance(policy.scope, tuple):
        columns = {name: name if name in FIELDS else f"column:{name}" for name in policy.scope}
        columns |= {"model": "model"}
    elif isinstance(policy.scope, Function):
        columns |= {name: name for name in ("model", "tenant", "user", "conversation_id")}
    parts = REQUEST_PARTS if policy.reads_bodies else ()
    if parts:
        rows = _as_sent(policy, traffic, rows)
    values = [
        rows.get_column(name, default=pl.Series([None] * len(rows)))
        for name in (*parts, *columns.values())
    ]
    extractions = extractions_of(rows, traffic, policy)
    seen = list(zip(rows["request"].to_list(), *(each.to_list() for each in values), strict=True))
    keys: dict[Hashable, CacheKey | None] = {}
    with redirect_stdout(sys.stderr):
        for position, row in enumerate(seen):
            if row in keys:
                continue
            at, bodies, scope = row[0], row[1 : 1 + len(parts)], row[1 + len(parts) :]
            body = orjson.dumps(request_fields(*bodies)).decode() if parts else ""
            try:
                keys[row] = cache_key(
                    policy,
                    traffic.requests[at],
                    extractions[at],
                    dict(zip(columns, scope, strict=True)),
                    body,
                )
            except FunctionError as error:
                raise failed_on(rows["request_id"][position], error) from error
    return [keys[row] for row in seen]


def _as_sent(policy: Policy, traffic: Traffic, rows: pl.DataFrame) -> pl.DataFrame:
    """Without the marks of logging that would part requests which a real cache lets meet."""
    if "request_parameters" in rows.columns:
        of_origin = traffic.rows["request_parameters"].gather(rows["origin"])
        rows = rows.with_columns(
            request_parameters=pl.coalesce(
                pl.when("hits_lack_settings").then(of_origin), "request_parameters"
            )
        )
    # A gateway compares a `system` field exactly, but this column may be of a system message.
    return rows if policy.has_functions else rows.drop("system_prompt", strict=False)


def failed_on(request_id: str, error: FunctionError) -> InputError:
    return InputError(f"{error} on request {request_id}. Correct the function.")


def lookups_for(
    policy: Policy, keys: Keys, rows: pl.DataFrame, models: Models, estimate: bool = False
) -> Lookups:
    partitions = numbered(key and key.scope_key for key in keys)
    if column := policy.vector_column:
        return Lookups(partitions, np.arange(len(keys)), _logged_vectors(rows, column))
    texts_in = defaultdict(set)
    for key in filter(None, keys):
        texts_in[key.scope_key].add(key.text)
    # Where a partition has one text, every similarity is 1, and no model is needed to know it.
    texts = sorted({text for found in texts_in.values() if len(found) > 1 for text in found})
    number = {text: at for at, text in enumerate(texts)}
    positions = [
        number[key.text] if key and len(texts_in[key.scope_key]) > 1 else -1 for key in keys
    ]
    if not texts:
        return Lookups(partitions, np.array(positions), np.empty((0, 0), np.float32))
    embedder = models.embedder(policy.embedder, policy.embedder_url)
    if estimate and isinstance(embedder, Embedder):
        return Lookups(partitions, np.array(positions), *estimated_vectors(texts, embedder, models))
    return Lookups(partitions, np.array(positions), embedder.embed(texts))


def numbered(values: Iterable[Hashable]) -> Indices:
    """Equal numbers for equal values, and `MISS` for `None`."""
    numbers: dict[Hashable, int] = {None: MISS}
    return np.array([numbers.setdefault(value, len(numbers)) for value in values], np.int64)


def _logged_vectors(rows: pl.DataFrame, column: str) -> Vectors:
    vectors = []
    for request_id, text in rows.select("request_id", f"column:{column}").iter_rows():
        try:
            vectors.append(unit_rows([orjson.loads(text)])[0])
            if len(vectors[-1]) != len(vectors[0]):
                raise ValueError
        except (ValueError, TypeError) as error:
            raise InputError(
                f'Request {request_id} has no vector like the others in "{column}". '
                "Narrow the window, or name a model with --embedder."
            ) from error
    return np.stack(vectors)
