"""Whether labels were made from this log.

A name alone does not tell: every log without ids has a `row-000000001`. So a label carries a
digest of the text that was labelled. One without a digest is held against the log's own evidence.
"""

from pathlib import Path

import polars as pl

from cachelint.errors import InputError

_NAMED_BY_PLACE = r"^row-\d{9}$"
_DIGEST_OF = {"request_id": "request_digest", "origin_id": "origin_digest"}
# A person may overrule a rule now and then. Labels of other rows do so wholesale.
_FEWEST_CONTRADICTIONS = 3
_SMALLEST_SHARE_OF_LABELS = 0.1


def with_digests(labels: pl.DataFrame, rows: pl.DataFrame) -> pl.DataFrame:
    """A digest that a label has already is kept."""
    for name, digest in _DIGEST_OF.items():
        known = _digests(rows, labels[name]).unique("id", keep="last", maintain_order=True)
        found = pl.col(name).replace_strict(
            known["id"], known["digest"], default=None, return_dtype=pl.String
        )
        kept = [digest] if digest in labels.columns else []
        labels = labels.with_columns(pl.coalesce(*kept, found).alias(digest))
    return labels


def refuse_other_text(path: Path | None, labels: pl.DataFrame, rows: pl.DataFrame) -> None:
    for name, digest in _DIGEST_OF.items():
        tied = labels.select(id=name, digest=digest).drop_nulls()
        known = _digests(rows, tied["id"])
        foreign = tied.join(known, on="id", how="semi").join(known, on=["id", "digest"], how="anti")
        if len(foreign):
            raise InputError(
                f"{path} was made from another log: {len(foreign):,} of its labels name a row "
                "whose text is not the one that was labelled. Give that log, with its files "
                "in the same order, or label this one into a new file."
            )


def untied(labels: pl.DataFrame) -> pl.Series:
    """The ids of the labels that only a row's place ties to a log."""
    by_place = pl.col("request_id").str.contains(_NAMED_BY_PLACE)
    return labels.filter(by_place, pl.col("request_digest").is_null())["request_id"]


def refuse_contradicted(label: pl.Series, evidence: pl.Series) -> None:
    """Each says of each pair whether the answer fits, or is null."""
    agrees = (label == evidence).drop_nulls()
    contradicted = int((~agrees).sum())
    enough = max(_FEWEST_CONTRADICTIONS, _SMALLEST_SHARE_OF_LABELS * label.count())
    if contradicted >= enough and contradicted > len(agrees) / 2:
        raise InputError(
            "The labels seem to be made from another log: they name rows only by their place, "
            f"and this log's own evidence is against {contradicted:,} of {label.count():,}. "
            "If they are this log's, say so once with: cachelint label LOG --labels FILE --tie"
        )


def _digests(rows: pl.DataFrame, ids: pl.Series) -> pl.DataFrame:
    # The letters keep a spreadsheet from rounding it as a number.
    digest = pl.format("text-{}", "text_digest")
    named = rows.filter(pl.col("request_id").is_in(ids.implode()))
    return named.select(id="request_id", digest=digest).drop_nulls()
