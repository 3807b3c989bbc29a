"""Sentence embeddings. Each distinct token sequence is embedded once, ever."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cachelint.common.progress import Progress
from cachelint.models.hub import find_model, first_module
from cachelint.models.store import Store, store_key

Vectors = NDArray[np.float32]

ROUNDING = 1e-6
"""Below this, float32 similarities differ by the order of their sums alone, and count as equal."""

_TOKENS_PER_BATCH = 768
_TEXTS_TOKENISED_AT_ONCE = 512
_CHARACTERS_PER_TOKEN = 8


class Embedder:
    def __init__(self, name: str, store: Store, progress: Progress) -> None:
        self.name = name
        self._files = find_model(name)
        self._store = store
        self._progress = progress

    def embed(self, texts: Sequence[str]) -> Vectors:
        """Unit vectors, one row a text. The model is loaded only if one is not in the store."""
        key_of_text = {text: self._key(b"text", text.encode()) for text in texts}
        # A text points to its token sequence, and that to the vector.
        sequence_of = self._store.get(key_of_text.values())
        vectors = self._store.get(set(sequence_of.values()))
        new = [text for text, key in key_of_text.items() if sequence_of.get(key) not in vectors]
        if new:
            examples: dict[bytes, tuple[str, int]] = {}
            for text, seen, tokens in self._tokenise(new):
                sequence = sequence_of[key_of_text[text]] = self._key(b"tokens", tokens.tobytes())
                examples.setdefault(sequence, (seen, len(tokens)))
            self._store.put({key_of_text[text]: sequence_of[key_of_text[text]] for text in new})
            vectors |= self._store.get(examples.keys() - vectors.keys())
            vectors |= self._compute(
                {key: each for key, each in examples.items() if key not in vectors}
            )
        joined = b"".join([vectors[sequence_of[key_of_text[text]]] for text in texts])
        return np.frombuffer(joined, np.float32).reshape(len(texts), -1 if texts else 0)

    def _key(self, kind: bytes, content: bytes) -> bytes:
        return store_key(self._files.revision, kind + content)

    @cached_property
    def _model(self) -> Any:
        with self._progress(f"Loading {self.name}", None):
            from cachelint.models import inference

            with inference.loading(self.name):
                from sentence_transformers import SentenceTransformer

                model = SentenceTransformer(
                    str(self._files.folder), device="cpu", local_files_only=True
                )
                return inference.prepare(model)

    def _features(self, texts: list[str]) -> dict[str, Any]:
        prompt = self._model.prompts.get(self._model.default_prompt_name) or None
        return dict(self._model.preprocess(texts, prompt=prompt))

    def _tokenise(self, texts: list[str]) -> Iterator[tuple[str, str, NDArray[np.int64]]]:
        """Each text, the start of it that fills the model's window, and the tokens of that."""
        _, is_static = first_module(self._files.folder)
        if is_static:
            # It has no window, and gives a batch's tokens as one row.
            yield from ((text, text, self._features([text])["input_ids"].numpy()) for text in texts)
            return
        window = self._model.max_seq_length
        waiting = defaultdict(list, {window * _CHARACTERS_PER_TOKEN: sorted(texts, key=len)})
        while waiting:
            length, group = waiting.popitem()
            for start in range(0, len(group), _TEXTS_TOKENISED_AT_ONCE):
                chunk = group[start : start + _TEXTS_TOKENISED_AT_ONCE]
                heads = [_head(text, length) for text in chunk]
                features = self._features(heads)
                ids, masks = features["input_ids"].numpy(), features["attention_mask"].numpy()
                for text, head, row, mask in zip(chunk, heads, ids, masks, strict=True):
                    tokens = row[mask == 1]
                    if len(tokens) < window and len(head) < len(text):
                        waiting[4 * length].append(text)
                    else:
                        yield text, head, tokens

    def _compute(self, examples: dict[bytes, tuple[str, int]]) -> dict[bytes, bytes]:
        import torch

        from cachelint.models.inference import batches

        keys = list(examples)
        lengths = [length for _, length in examples.values()]
        computed: dict[bytes, bytes] = {}
        description = f"Embedding {len(keys):,} texts"
        with self._progress(description, sum(lengths)) as advance, torch.inference_mode():
            for batch in batches(lengths, _TOKENS_PER_BATCH):
                features = {
                    name: value.to(self._model.device) if torch.is_tensor(value) else value
                    for name, value in self._features(
                        [examples[keys[at]][0] for at in batch]
                    ).items()
                }
                vectors = torch.nn.functional.normalize(self._model(features)["sentence_embedding"])
                fresh = {
                    keys[at]: row.tobytes()
                    for at, row in zip(batch, vectors.cpu().numpy(), strict=True)
                }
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
