"""How much wording two texts share, in any script and with no model: a TF-IDF cosine."""

import math
from collections.abc import Iterable, Sequence

import polars as pl

from cachelint.text.wording import UNSPACED

UNRELATED_BELOW = 0.15
"""A similarity that few paraphrases fall below, and few unrelated texts reach."""

_STEM_LENGTH = 5
_KEY_WORD_WEIGHT = 2.5
_SHORT_TEXT_TERMS = 30
# Past this, texts on one subject and texts on two share about as much.
_CHARACTERS_READ = 4_000
_AT_ONCE = 10_000


def similarities(pairs: Sequence[tuple[str, str]], others: Iterable[str] = ()) -> list[float]:
    """What many of these texts and the `others` contain counts for little."""
    if not pairs:
        return []
    texts = list(dict.fromkeys([*(text for pair in pairs for text in pair), *others]))
    number = {text: at for at, text in enumerate(texts)}
    vectors = _vectors(texts)
    found: list[float] = []
    for start in range(0, len(pairs), _AT_ONCE):
        chunk = pairs[start : start + _AT_ONCE]
        ours, theirs = (
            vectors[[number[pair[side]] for pair in chunk]]
            .with_row_index("pair")
            .explode("term", "weight")
            for side in (0, 1)
        )
        products = ours.join(theirs, on=["pair", "term"]).group_by("pair")
        cosine = dict(products.agg(pl.col("weight").dot("weight_right").round(5)).iter_rows())
        found += (
            1.0 if one == other else cosine.get(at, 0.0) for at, (one, other) in enumerate(chunk)
        )
    return found


def _vectors(texts: list[str]) -> pl.DataFrame:
    """One row a text: a list of terms and one of their weights, of length 1."""
    chunks = [_terms(texts[start : start + _AT_ONCE]) for start in range(0, len(texts), _AT_ONCE)]
    frequency = (
        pl.concat(chunk.group_by("term").len("texts") for chunk in chunks).group_by("term").sum()
    )
    rarity = math.log(len(texts) + 2) - pl.col("texts").log()
    # Where all texts paraphrase one question, its key words are common too. So in a short text,
    # a word too long to be mere grammar always keeps some weight.
    floor = _KEY_WORD_WEIGHT * (pl.col("is_long") & (pl.len().over("text") <= _SHORT_TEXT_TERMS))
    weight = pl.col("weight")
    return pl.concat(
        (
            chunks.pop(0)
            .join(frequency, on="term", how="left", maintain_order="left")
            .with_columns(weight=(1 + pl.col("count").log()) * pl.max_horizontal(rarity, floor))
            .group_by("text")
            .agg("term", (weight / weight.dot(weight).sqrt()).cast(pl.Float32))
            .sort("text")
            .drop("text")
            for _ in range(len(chunks))
        ),
        rechunk=False,
    )


def _terms(texts: list[str]) -> pl.DataFrame:
    """Word stems or, where a script marks no words, characters and pairs of them.

    A text without any gets one null.
    """
    half = _CHARACTERS_READ // 2
    read = [f"{each[:half]} {each[-half:]}" if len(each) > 2 * half else each for each in texts]
    text = pl.col("text")
    found = text.str.extract_all(rf"[{UNSPACED}]|[\w--[{UNSPACED}]]+")
    table = pl.select(text=pl.Series(read).str.normalize("NFKC").str.to_lowercase())
    if table["text"].str.contains(f"[{UNSPACED}]").any():
        shifted = text.str.replace_all(f"[{UNSPACED}]([{UNSPACED}]*)", " ${1}")
        pair = f"[{UNSPACED}]{{2}}"
        found = pl.concat_list(found, text.str.extract_all(pair), shifted.str.extract_all(pair))
    stem = pl.col("term").str.head(_STEM_LENGTH)
    return (
        table.lazy()
        .select(term=found)
        .with_row_index("text")
        .cast({"text": pl.UInt16})  # Its place among `_AT_ONCE`.
        .explode("term", empty_as_null=True)
        .select(
            text,
            term=pl.when(stem.is_not_null()).then(stem.hash()),
            is_long=stem.str.len_bytes() > 3,
        )
        .group_by("text", "term")
        .agg(pl.col("is_long").first(), count=pl.len().cast(pl.UInt16))
        .collect()
    )
