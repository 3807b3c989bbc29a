"""The sample, read by the one parser and judged by the one judge, without a model."""

from dataclasses import astuple, replace

import polars as pl

from cachelint.judge.judge import CORRECT, WRONG, Judge
from cachelint.judge.pairing import logged_pairs
from cachelint.judge.rules import unrelated_request
from cachelint.judge.settings import AuditSettings
from cachelint.log.keys.linking import KeyedLog, text_bytes
from cachelint.log.source import LogSource
from cachelint.log.traffic import Traffic
from cachelint.models.models import Models
from cachelint.triage.reading import (
    HAS_ONLY_A_HASH,
    MAX_PARSED_BYTES,
    Reading,
    compared_as_judged,
    parse_rows,
)
from cachelint.triage.sample import RANDOM_KEY, Budget, with_sample

# Of a parsed log, every repeat is judged: they are cheap, and `ok` rests on them.
_PARSED = Budget(differs=4_000, unchecked=1_000, repeats=10**9, for_entries=2_000)
# In a table, each row that is fetched costs a granule.
_FETCHED = Budget(differs=300, unchecked=200, repeats=200, for_entries=80)
_FETCHED_FOR_EVICTION = replace(_FETCHED, for_entries=2_000)
_ORDINARY_MISSES = 200
_ORDINARY_MISSES_A_GROUP = 100
_SAME_ROW = ["request_id", "timestamp", "cache_hit"]
_VERDICTS = pl.Schema(
    {"row": pl.UInt32(), "cause": pl.String(), "parsed_entry": pl.UInt64()}
    | dict.fromkeys(("differs", "unchecked", "wrong", "correct", "unrelated"), pl.Boolean())
)


def judged_hits(source: LogSource, reading: Reading, for_eviction: bool) -> pl.DataFrame:
    """The hits, with the columns of `with_sample`, `judged`, and the verdicts of those that are.

    What parsing shows of a hit takes the place of what its hashes did.
    """
    hits = reading.rows.filter("selected", "cache_hit")
    with source.progress("Judging a sample", None):
        if isinstance(reading.log, Traffic):
            hits = with_sample(hits, _PARSED)
            sample = hits.filter("sampled").select("row", "for_share", hit="row")
            verdicts = _verdicts(reading.log, sample)
        else:
            budget = _FETCHED_FOR_EVICTION if for_eviction else _FETCHED
            hits = with_sample(
                hits, _affordable(budget.for_groups(len(reading.groups)), reading.log)
            )
            verdicts = _fetch_and_judge(source, reading.log, hits.filter("sampled"))
    hits = hits.join(verdicts, "row", "left", suffix="_parsed", maintain_order="left")
    return hits.with_columns(
        pl.col("wrong", "correct", "unrelated").fill_null(False),
        judged=pl.col("wrong").is_not_null(),
        differs=pl.coalesce("differs_parsed", "differs"),
        unchecked=pl.coalesce("unchecked_parsed", "unchecked"),
        # Streams with fresh ids have a hash each, and only parsing shows their one answer.
        entry=pl.when(pl.col("peer").is_null() & pl.col("differs_parsed"))
        .then(pl.coalesce("parsed_entry", "entry"))
        .otherwise("entry"),
    )


def _affordable(budget: Budget, log: KeyedLog) -> Budget:
    rows = 2 * budget.total + _ORDINARY_MISSES
    # Half is kept in hand, since a few rows tell the size of the others only roughly.
    share = min(1, MAX_PARSED_BYTES / 2 / (rows * log.bytes_a_row))
    return Budget(*(int(share * hits) for hits in astuple(budget)))


def _fetch_and_judge(source: LogSource, log: KeyedLog, sample: pl.DataFrame) -> pl.DataFrame:
    if not log.plan.request or sample.is_empty():
        return _VERDICTS.to_frame()
    # The judge learns templates, and what the answers follow, from the misses that it is given.
    ordinary = (
        log.rows.filter(~pl.col("cache_hit"), "selected")
        .join(sample.filter(pl.col("stratum") != "repeats"), "group", "semi")
        .with_columns(place=RANDOM_KEY.rank("ordinal").over("group"))
        .filter(pl.col("place") <= _ORDINARY_MISSES_A_GROUP)
        .bottom_k(min(_ORDINARY_MISSES, 2 * len(sample)), by=["place", "row"])
    )
    places = pl.concat([sample["row"], sample["peer"].drop_nulls(), ordinary["row"]])
    traffic = parse_rows(source, _fetch(source, log.rows.select(_SAME_ROW)[places]))
    if traffic is None:
        return _VERDICTS.to_frame()
    # Where a logged hash stands in for a body, it is all that there is to go by.
    found = (
        traffic.rows.filter("selected", ~HAS_ONLY_A_HASH)
        .select(*_SAME_ROW, hit="row")
        .unique(_SAME_ROW, keep="first")
    )
    sample = sample.join(found, _SAME_ROW, nulls_equal=True).unique("hit", keep="first")
    return _verdicts(traffic, sample.select("row", "for_share", "hit"))


def _fetch(source: LogSource, wanted: pl.DataFrame) -> list[pl.DataFrame]:
    batches, size = [], 0
    same = [name for name in _SAME_ROW if name == "request_id" or name in source.columns]
    for batch in source.batches(only_ids=set(wanted["request_id"])):
        flagged = batch.with_columns(pl.col("cache_hit").fill_null(False))
        kept = flagged.join(wanted, same, "semi", nulls_equal=True)
        size += text_bytes(kept)
        if size <= MAX_PARSED_BYTES:
            batches.append(kept)
    return batches


def _verdicts(traffic: Traffic, sample: pl.DataFrame) -> pl.DataFrame:
    """`sample` has each hit's `row` in the reading, and as `hit` its row in `traffic`."""
    pairs = logged_pairs(traffic).join(sample, "hit", maintain_order="left")
    if pairs.is_empty():
        return _VERDICTS.to_frame()
    judge = Judge(traffic, AuditSettings(use_model=False), Models(use_cache=False))
    # Hits that were picked for their entry must not pass for what is usual in their workload.
    judgement = judge.judge(pairs.with_columns(stratum=(~pl.col("for_share")).cast(pl.UInt32)))
    verdicts = judgement.verdicts
    parsed = compared_as_judged(traffic)[pairs["hit"]]
    # With no answers logged, that the request is the origin's is all that can be shown.
    verdict = verdicts["verdict" if traffic.answers else "fit"]
    # The judge knows when two names in a log are one model.
    is_repeat = (verdict == CORRECT) & ~judgement.pairs.differs("request_key")
    return pl.DataFrame(
        {
            "row": pairs["row"],
            "cause": verdicts["cause"],
            "parsed_entry": parsed["answer"],
            "differs": parsed["differs"] & ~is_repeat,
            "unchecked": parsed["unchecked"],
            "wrong": verdicts["verdict"] == WRONG,
            "correct": verdict == CORRECT,
            "unrelated": judgement.outcomes[unrelated_request.RULE.id].wrong,
        },
        _VERDICTS,
    )
