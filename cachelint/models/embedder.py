"""Sentence embeddings. Each distinct token sequence is embedded once in a number format, ever."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from cachelint.common.progress import Progress
from cachelint.models.encoder import Encoder, Tokenised
from cachelint.models.encoder import Vectors as Vectors
from cachelint.models.hub import find_model
from cachelint.models.number_format import NumberFormat, fastest_number_format, key_in
from cachelint.models.plain_layout import plain_layout
from cachelint.models.store import Store, store_key

ROUNDING = 1e-6
"""Below this, float32 similarities differ by the order of their sums alone, and count as equal."""

_TOKENS_PER_BATCH = 768
_TEXTS_TOKENISED_AT_ONCE = 512
_CHARACTERS_PER_TOKEN = 8
_FEW_LAYERS = 6


class Embedder:
    def __init__(self, name: str, store: Store, progress: Progress) -> None:
        self.name = name
        self._files = find_model(name)
        self._layout = plain_layout(self._files.folder)
        self._store = store
        self._progress = progress

    @property
    def estimates_in(self) -> NumberFormat:
        return fastest_number_format() if self._layout else NumberFormat.FLOAT32

    @property
    def has_stray_estimates(self) -> bool:
        """In a deep model, the rare text's estimate is several times as far off as the others."""
        return self._layout is not None and self._layout.config["num_hidden_layers"] > _FEW_LAYERS

    def estimate(self, texts: Sequence[str]) -> Vectors:
        """As `embed`, but in bfloat16 where that is faster."""
        return self.embed(texts, self.estimates_in)

    def embed(
        self, texts: Sequence[str], number_format: NumberFormat = NumberFormat.FLOAT32
    ) -> Vectors:
        """Unit vectors, one row a text. The model is loaded only if one is not in the store."""
        vectors = self.stored(texts, number_format)
        if new := [text for text in dict.fromkeys(texts) if text not in vectors]:
            vectors |= self._embed_new(new, number_format)
        joined = b"".join([vectors[text] for text in texts])
        return np.frombuffer(joined, np.float32).reshape(len(texts), -1 if texts else 0)

    def stored(self, texts: Sequence[str], number_format: NumberFormat) -> dict[str, bytes]:
        """In the store a text points to its token sequence, and that to one vector a format."""
        text_of = {self._text_key(text): text for text in texts}
        keys = {
            text_of[text_key]: key_in(number_format, sequence)
            for text_key, sequence in self._store.get(text_of).items()
        }
        vectors = self._store.get(set(keys.values()))
        return {text: vectors[key] for text, key in keys.items() if key in vectors}

    def _embed_new(self, texts: list[str], number_format: NumberFormat) -> dict[str, bytes]:
        sequences: dict[bytes, bytes] = {}
        keys: dict[str, bytes] = {}
        examples: dict[bytes, Tokenised] = {}
        for text, seen in self._tokenise(texts):
            sequence = store_key(self._files.revision, b"tokens" + seen.tokens.tobytes())
            sequences[self._text_key(text)] = sequence
            keys[text] = key_in(number_format, sequence)
            examples.setdefault(keys[text], seen)
        self._store.put(sequences)
        vectors = self._store.get(examples)
        missing = {key: each for key, each in examples.items() if key not in vectors}
        vectors |= self._compute(missing, number_format)
        return {text: vectors[key] for text, key in keys.items()}

    def _text_key(self, text: str) -> bytes:
        return store_key(self._files.revision, b"text" + text.encode())

    @cached_property
    def _encoder(self) -> Encoder:
        with self._progress(f"Loading {self.name}", None):
            from cachelint.models.inference import loading
            from cachelint.models.library_encoder import LibraryEncoder
            from cachelint.models.plain_encoder import PlainEncoder

            with loading(self.name):
                if self._layout:
                    return PlainEncoder(self._layout)
                return LibraryEncoder(self._files.folder)

    def _tokenise(self, texts: list[str]) -> Iterator[tuple[str, Tokenised]]:
        """Each text, and the start of it that fills the model's window."""
        window = self._encoder.window
        if window is None:
            yield from zip(texts, map(Tokenised, texts, self._encoder.tokens(texts)), strict=True)
            return
        waiting = defaultdict(list, {window * _CHARACTERS_PER_TOKEN: sorted(texts, key=len)})
        while waiting:
            length, group = waiting.popitem()
            for start in range(0, len(group), _TEXTS_TOKENISED_AT_ONCE):
                chunk = group[start : start + _TEXTS_TOKENISED_AT_ONCE]
                heads = [_head(text, length) for text in chunk]
                for text, head, tokens in zip(
                    chunk, heads, self._encoder.tokens(heads), strict=True
                ):
                    if len(tokens) < window and len(head) < len(text):
                        waiting[4 * length].append(text)
                    else:
                        yield text, Tokenised(head, tokens)

    def _compute(
        self, examples: dict[bytes, Tokenised], number_format: NumberFormat
    ) -> dict[bytes, bytes]:
        from cachelint.models.inference import batches

        keys = list(examples)
        lengths = [len(each.tokens) for each in examples.values()]
        computed: dict[bytes, bytes] = {}
        with self._progress(f"Embedding {len(keys):,} texts", sum(lengths)) as advance:
            for batch in batches(lengths, _TOKENS_PER_BATCH):
                vectors = self._encoder.vectors([examples[keys[at]] for at in batch], number_format)
                fresh = {keys[at]: row.tobytes() for at, row in zip(batch, vectors, strict=True)}
                # Stored batch by batch, so that an interrupted run keeps its work.
                self._store.put(fresh)
                computed |= fresh
                advance(sum(lengths[at] for at in batch))
        return computed


def unit_rows(rows: Any) -> Vectors:
    """Raises `ValueError` unless these are vectors of one length, each with a direction."""
    vectors = np.array(rows, np.float64)
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    if vectors.ndim != 2 or not (np.isfinite(lengths) & (lengths > 0)).all():
        raise ValueError("not vectors")
    return np.asarray(vectors / lengths, np.float32)


def _head(text: str, length: int) -> str:
    """At least `length` characters, cut at a space so that no token changes."""
    end = text.find(" ", length)
    return text if end < 0 else text[:end]
