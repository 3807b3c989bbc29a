"""A log's requests as one policy's cache would see them."""

from collections import defaultdict

import numpy as np
import polars as pl

from cachelint.errors import InputError, NoEvidenceError
from cachelint.log.fields import SCOPE_FIELDS
from cachelint.log.traffic import Traffic
from cachelint.pipeline.models import Models
from cachelint.pipeline.policy import CacheKey, Policy
from cachelint.replay.simulator import Lookups


def replayable(traffic: Traffic) -> pl.DataFrame:
    rows = traffic.rows.filter("selected", pl.col("request").is_not_null())
    if rows.is_empty():
        raise NoEvidenceError(
            f"Every request body in {traffic.coverage.source} is blank or redacted, "
            "so nothing was checked. Turn on the logging of bodies."
        )
    return rows


def scope_columns(policies: list[Policy]) -> list[str]:
    """The columns that `policies` name beyond the standard scope, which must be read too."""
    named = (name for policy in policies if policy.scope != "all" for name in policy.scope)
    return [name for name in dict.fromkeys(named) if name not in SCOPE_FIELDS]


def lookups_for(policy: Policy, traffic: Traffic, rows: pl.DataFrame, models: Models) -> Lookups:
    keys = _cache_keys(policy, traffic, rows)
    texts_in = defaultdict(set)
    for partition, text in keys:
        texts_in[partition].add(text)
    # Where a partition has one text, every similarity is 1, and no model is needed to know it.
    texts = sorted({text for found in texts_in.values() if len(found) > 1 for text in found})
    number = {text: at for at, text in enumerate(texts)}
    return Lookups(
        [key.partition for key in keys],
        np.array(
            [number[text] if len(texts_in[partition]) > 1 else -1 for partition, text in keys]
        ),
        models.embedder(policy.embedder).embed(texts) if texts else np.empty((0, 0), np.float32),
    )


def _cache_keys(policy: Policy, traffic: Traffic, rows: pl.DataFrame) -> list[CacheKey]:
    columns = traffic.scope
    if policy.scope != "all":
        columns = {
            name: name
            if name in rows.columns and name in (*SCOPE_FIELDS, *traffic.logged)
            else f"column:{name}"
            for name in policy.scope
        }
        if missing := [name for name, column in columns.items() if column not in rows.columns]:
            raise InputError(
                f'Policy {policy.name} is scoped by "{missing[0]}", which was not read.'
            )
    seen = rows.select(
        "request",
        *(pl.col(column).alias(f"scope {at}") for at, column in enumerate(columns.values())),
    ).rows()
    keys = {
        (at, *values): policy.key(
            traffic.requests[at], traffic.extractions[at], dict(zip(columns, values, strict=True))
        )
        for at, *values in set(seen)
    }
    return [keys[each] for each in seen]
