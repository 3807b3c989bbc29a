"""What `diversity` and `collapse` both rest on: the hits of a log, some of them judged."""

from dataclasses import dataclass

import polars as pl

from cachelint.common.garbage import rare_collections
from cachelint.log.coverage import Coverage
from cachelint.log.grouping import Grouping
from cachelint.log.keys.linking import KeyedLog
from cachelint.log.schema.fields import TIME_BUCKETS
from cachelint.log.source import LogSource
from cachelint.triage.judging import judged_hits
from cachelint.triage.reading import Reading, read_log
from cachelint.triage.status import Precision, Status, is_collapse

_DIFFERS, _JUDGED, _WRONG = pl.col("differs"), pl.col("judged"), pl.col("wrong")
_SPEAKS_FOR_OTHERS = pl.col("for_share") & _JUDGED


@dataclass(frozen=True)
class Survey:
    coverage: Coverage
    groups: pl.DataFrame
    """One row a group, with most of the fields of `Group`."""
    hits: pl.DataFrame
    """Those of `judged_hits`. Each has a `weight`: how many hits it was drawn from."""
    has_bodies: bool


@rare_collections()
def survey(source: LogSource, grouping: Grouping, for_eviction: bool = False) -> Survey:
    source.columns.require("cache_hit")
    for name in grouping.by:
        if name in TIME_BUCKETS:
            source.columns.require("timestamp", needed_for=f"--by {name}")
        else:
            source.columns.find(name)
    if grouping.split_at:
        source.columns.require("timestamp", needed_for="--split-at")

    reading = read_log(source, grouping)
    hits = _with_origins(judged_hits(source, reading, for_eviction), reading.rows)
    has_bodies = not isinstance(reading.log, KeyedLog) or bool(reading.log.plan.request)
    if has_bodies:
        hits = _doubting_the_unread(hits)
    hits = _with_trouble(_with_weights(hits, reading.groups))
    groups = _assessed(reading, hits)
    coverage = source.coverage(int(groups["requests"].sum()), int(groups["hits"].sum()))
    return Survey(coverage, groups, hits, has_bodies)


def _with_origins(hits: pl.DataFrame, rows: pl.DataFrame) -> pl.DataFrame:
    def origins(name: str) -> pl.Series:
        return rows[name].gather(hits["origin"])

    return hits.with_columns(
        origin_id=pl.coalesce(origins("request_id"), "origin_id"),
        response_id=pl.when(pl.col("origin").is_null())
        .then("response_id")
        .otherwise(origins("response_id")),
        written_at=origins("timestamp"),
    )


def _doubting_the_unread(hits: pl.DataFrame) -> pl.DataFrame:
    """Two bodies can be equal because both were cut.

    So equal bytes clear a group that has no sample only if the others' show nothing amiss.
    """
    repeats = hits.filter(_JUDGED, stratum="repeats")
    if len(repeats) and repeats["correct"].all():
        return hits
    is_repeat = pl.col("stratum") == "repeats"
    has_no_sample = ~(is_repeat & _JUDGED).any().over("group")
    return hits.with_columns(unchecked=pl.col("unchecked") | (is_repeat & has_no_sample))


def _with_weights(hits: pl.DataFrame, groups: pl.DataFrame) -> pl.DataFrame:
    """`stands_for` moves the weight of a stratum onto its sample, where it has one."""
    hits = hits.join(groups.select("group", "hits"), "group", maintain_order="left")
    weight = pl.col("hits") / pl.len().over("group")
    size = pl.len().over("group", "stratum")
    sampled = _SPEAKS_FOR_OTHERS.sum().over("group", "stratum")
    factor = (
        pl.when(sampled == 0).then(1).when(_SPEAKS_FOR_OTHERS).then(size / sampled).otherwise(0)
    )
    return hits.with_columns(weight=weight, stands_for=weight * factor).drop("hits")


def _with_trouble(hits: pl.DataFrame) -> pl.DataFrame:
    """`trouble`: shown to be wrong or, if not judged, served by an entry that is shown to be."""
    shown = _WRONG & _DIFFERS
    bad_entries = hits.filter(shown)["entry"].drop_nulls().implode()
    likely = _DIFFERS & ~_JUDGED & pl.col("entry").is_in(bad_entries).fill_null(False)
    return hits.with_columns(trouble=shown | likely)


def _estimate(condition: pl.Expr) -> pl.Expr:
    """Never fewer than were seen."""
    scaled = pl.col("stands_for").filter(condition).sum().round()
    return pl.max_horizontal(scaled, (condition & _JUDGED).sum()).cast(pl.Int64)


def _assessed(reading: Reading, hits: pl.DataFrame) -> pl.DataFrame:
    def weight_of(condition: pl.Expr) -> pl.Expr:
        return pl.col("stands_for").filter(condition).sum()

    time, trouble = pl.col("timestamp"), pl.col("trouble")
    is_uncleared = _JUDGED & ~(_DIFFERS | pl.col("unchecked") | pl.col("correct"))
    is_respelled = (pl.col("stratum") == "differs") & ~_DIFFERS
    tallies = hits.group_by("group").agg(
        drawn_hits=pl.len(),
        judged_hits=_JUDGED.sum(),
        differing_hits=_estimate(_DIFFERS),
        unchecked_hits=_estimate(pl.col("unchecked")),
        uncleared_repeats=_estimate(is_uncleared),
        judged_differing=(_SPEAKS_FOR_OTHERS & _DIFFERS).sum(),
        wrong_hits=(_SPEAKS_FOR_OTHERS & _DIFFERS & _WRONG).sum(),
        wrong_share=weight_of(_DIFFERS & _WRONG) / weight_of(_DIFFERS),
        unrelated_share=weight_of(_DIFFERS & pl.col("unrelated")) / weight_of(_DIFFERS),
        evidence=pl.col("cause").filter(_WRONG).drop_nulls().mode().min(),
        entries=pl.col("entry").drop_nulls().n_unique(),
        drawn_answers=pl.col("answer").drop_nulls().n_unique(),
        drawn_requests=pl.col("request").drop_nulls().n_unique(),
        first_differing=time.filter(_DIFFERS).min(),
        last_differing=time.filter(_DIFFERS).max(),
        first_wrong=time.filter(trouble).min(),
        last_wrong=time.filter(trouble).max(),
        first_differing_written=pl.col("written_at").filter(_DIFFERS).first(),
        first_wrong_written=pl.col("written_at").filter(trouble).first(),
        troubled_hits=trouble.sum(),
        has_respelled=is_respelled.any(),
    )
    busiest = (
        hits.drop_nulls(["entry", "request"])
        .group_by("group", "entry")
        .agg(pl.col("request").n_unique())
        .group_by("group")
        .agg(most_requests_on_an_entry=pl.max("request"))
    )
    groups = (
        reading.groups.join(tallies, "group", "left")
        .join(busiest, "group", "left")
        # A group none of whose hits was drawn.
        .with_columns(unchecked_hits=pl.coalesce("unchecked_hits", "hits"))
        .with_columns(pl.selectors.integer().fill_null(0))
    )
    is_drawn = pl.col("drawn_hits") < pl.col("hits")
    # Where several entries hold one answer, as a classifier's do, they grow with the requests.
    twins = (pl.col("entries").cast(pl.Int64) - pl.col("drawn_answers")).clip(0)
    growth = pl.col("unique_requests") / pl.col("drawn_requests").clip(1)
    is_in_doubt = pl.sum_horizontal("differing_hits", "unchecked_hits", "uncleared_repeats") > 0
    return groups.with_columns(
        pl.when(pl.col("judged_differing") > 0).then(pl.col("wrong_share", "unrelated_share")),
        entries=pl.when(is_drawn & (pl.col("drawn_answers") > 0))
        .then((pl.col("unique_responses") + twins * growth).round().cast(pl.Int64))
        .otherwise("entries"),
        precision=pl.when(is_drawn | pl.col("has_respelled"))
        .then(pl.lit(Precision.ESTIMATE.value))
        .otherwise(pl.lit(_best_precision(reading).value)),
        status=pl.when(is_collapse(pl.col("wrong_hits"), pl.col("wrong_share")))
        .then(pl.lit(Status.COLLAPSED.value))
        .when(is_in_doubt)
        .then(pl.lit(Status.WATCH.value))
        .otherwise(pl.lit(Status.OK.value)),
    )


def _best_precision(reading: Reading) -> Precision:
    if not isinstance(reading.log, KeyedLog):
        return Precision.EXACT
    plan = reading.log.plan
    if plan.leaves_keys_out:
        return Precision.ESTIMATE
    return Precision.UPPER_BOUND if plan.request or plan.answer else Precision.EXACT
