"""Embeddings from an OpenAI-compatible endpoint, kept on disk like local ones."""

from collections.abc import Sequence

import numpy as np

from cachelint.common.progress import Progress
from cachelint.errors import InputError
from cachelint.models.embedder import Vectors, unit_rows
from cachelint.models.endpoint import Endpoint
from cachelint.models.store import Store, store_key

KEY_VARIABLE = "CACHELINT_EMBEDDER_API_KEY"
_TEXTS_PER_CALL = 32


class RemoteEmbedder:
    def __init__(self, name: str, url: str, store: Store, progress: Progress) -> None:
        self.name = name
        self._endpoint = Endpoint(url, "/embeddings", KEY_VARIABLE)
        self._store = store
        self._progress = progress

    def embed(self, texts: Sequence[str]) -> Vectors:
        revision = f"{self._endpoint.name} {self.name}"
        keys = {text: store_key(revision, text.encode()) for text in texts}
        vectors = self._store.get(keys.values())
        new = [text for text, key in keys.items() if key not in vectors]
        with self._progress(f"Embedding {len(new):,} texts", len(new)) as advance:
            for start in range(0, len(new), _TEXTS_PER_CALL):
                batch = new[start : start + _TEXTS_PER_CALL]
                rows = zip(batch, self._fetch(batch), strict=True)
                fresh = {keys[text]: row.tobytes() for text, row in rows}
                self._store.put(fresh)
                vectors |= fresh
                advance(len(batch))
        return np.stack([np.frombuffer(vectors[keys[text]], np.float32) for text in texts])

    def _fetch(self, texts: list[str]) -> Vectors:
        # Endpoints refuse an empty text.
        reply = self._endpoint.post({"model": self.name, "input": [text or " " for text in texts]})
        try:
            found = {
                each.get("index", at): each["embedding"] for at, each in enumerate(reply["data"])
            }
            return unit_rows([found[at] for at in range(len(texts))])
        except (TypeError, KeyError, ValueError, AttributeError) as error:
            raise InputError(
                f"{self._endpoint.name} did not send one vector for each text. Check the URL."
            ) from error
