"""Pairs of texts with a verdict, split once into rows to fit on and rows to measure on."""

import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from cachelint.models.models import Models
from cachelint.models.verifier import ENGLISH, MULTILINGUAL

OWN = Path(__file__).parent / "pairs"
MEASURED_ROWS = 500
_HELD_OUT_EVERY = 4


class PairSet(NamedTuple):
    name: str
    fit: pl.DataFrame
    """`a`, `b` and `same`. Empty for a set whose licence allows measuring only."""
    measure: pl.DataFrame


def pair_sets(data: Path, models: Models) -> Iterator[PairSet]:
    def read(name: str) -> pl.DataFrame:
        return pl.read_parquet(data / f"{name}.parquet")

    def split(name: str, rows: pl.DataFrame, fit: str, size: int) -> PairSet:
        is_fit = pl.col("split") == fit
        return PairSet(name, _drawn(rows.filter(is_fit), size), _drawn(rows.filter(~is_fit)))

    def neighbours(name: str, embedder: str, size: int, same: pl.Expr) -> pl.DataFrame:
        """Each text beside its nearest other one, as a cache would pair them."""
        found = []
        for (_,), rows in read(name).group_by(pl.col("split") == "train", maintain_order=True):
            rows = rows.unique("text", maintain_order=True).sample(fraction=1, shuffle=True, seed=0)
            rows = rows.head(size)
            vectors = models.embedder(embedder).embed(rows["text"].to_list())
            nearest = (vectors @ vectors.T - 2 * np.eye(len(rows))).argmax(axis=1)
            keys = rows.select(same).to_series()
            found.append(
                rows.select("split", a="text", b=rows["text"][nearest], same=keys == keys[nearest])
            )
        return pl.concat(found)

    own = _own_pairs()
    english = pl.col("lang") == "en"
    yield split("own, English", own.filter(english), "train", len(own))
    yield split("own, 8 other languages", own.filter(~english), "train", len(own))
    yield split("own, unrelated", _unrelated(own), "train", len(own))
    yield split("paws_wiki", read("paws_wiki"), "dev", 700)
    banking = neighbours("banking77", ENGLISH.embedder, 3_000, pl.col("label"))
    yield split("banking77", banking, "train", 1_500)
    clinc = neighbours("clinc150", ENGLISH.embedder, 2_000, pl.col("label"))
    yield split("clinc150", clinc, "", 0)
    yield split("qqp", read("qqp"), "", 0)
    # The languages of paws_x translate the same sentences, so the split is by position.
    paws_x = read("paws_x").with_columns(
        split=pl.when(pl.int_range(pl.len()).over("lang") < 900)
        .then(pl.lit("train"))
        .otherwise("split")
    )
    for language in ("es", "ko", "zh", "de", "fr", "ja"):
        rows = paws_x.filter(pl.col("lang") == language)
        _, fit, measure = split("", rows, "train", 60)
        yield PairSet(f"paws_x, {language}", fit, measure.head(200))
    yield split("korean_question_pair", read("korean_question_pair"), "train", 300)
    yield split("lcqmc", read("lcqmc"), "", 0)
    action = pl.struct("label", "slots").struct.json_encode().str.to_lowercase()
    spanish = neighbours("fb_multilingual_es", MULTILINGUAL.embedder, 1_500, action)
    yield split("fb_multilingual_es", spanish, "train", 300)


def _drawn(rows: pl.DataFrame, size: int = MEASURED_ROWS) -> pl.DataFrame:
    rows = rows.filter(pl.col("a") != pl.col("b")).select("a", "b", "same")
    return rows.sample(min(size, len(rows)), shuffle=True, seed=0)


def _unrelated(own: pl.DataFrame) -> pl.DataFrame:
    """Each group's text beside a text of another group in its language."""
    shuffled = own.sample(fraction=1, shuffle=True, seed=0).unique("a", maintain_order=True)
    other = pl.col("b").shift(1).over("lang", "split")
    return shuffled.with_columns(b=other, same=False).drop_nulls()


def _own_pairs() -> pl.DataFrame:
    groups = [
        group
        for path in sorted(OWN.glob("*.toml"))
        for group in tomllib.loads(path.read_text("utf-8"))["groups"]
    ]
    return pl.DataFrame(
        {
            "a": group["text"],
            "b": other,
            "same": kind == "same",
            "lang": group["lang"],
            "split": "train" if number % _HELD_OUT_EVERY else "test",
        }
        for number, group in enumerate(groups)
        for kind in ("same", "different")
        for other in group[kind]
    )
