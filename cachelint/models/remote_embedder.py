"""Embeddings from an OpenAI-compatible endpoint, kept on disk like local ones."""

import logging
from collections.abc import Iterable, Sequence

import numpy as np

from cachelint.common.progress import Progress
from cachelint.errors import InputError
from cachelint.models.embedder import Vectors, unit_rows
from cachelint.models.endpoint import Endpoint
from cachelint.models.refusals import Refused
from cachelint.models.store import Store, store_key

KEY_VARIABLE = "CACHELINT_EMBEDDER_API_KEY"
_TEXTS_PER_CALL = 32
_HARMLESS_TEXT = "Hello"
_BYTES_PER_NUMBER = 4


class RemoteEmbedder:
    def __init__(self, name: str, url: str, store: Store, progress: Progress) -> None:
        self.name = name
        self._endpoint = Endpoint(url, "/embeddings", KEY_VARIABLE)
        self._store = store
        self._progress = progress
        self._size = 0

    def estimate(self, texts: Sequence[str]) -> Vectors:
        """An endpoint has only one number format."""
        return self.embed(texts)

    def embed(self, texts: Sequence[str]) -> Vectors:
        """A text that the endpoint refuses gets zeros, which are similar to nothing."""
        revision = f"{self._endpoint.name} {self.name}"
        keys = {text: store_key(revision, text.encode()) for text in texts}
        vectors = self._store.get(keys.values())
        self._check_sizes(vectors.values())
        new = [text for text, key in keys.items() if key not in vectors]
        refusals: list[Refused] = []
        with self._progress(f"Embedding {len(new):,} texts", len(new)) as advance:
            for start in range(0, len(new), _TEXTS_PER_CALL):
                batch = new[start : start + _TEXTS_PER_CALL]
                fetched = self._fetch_what_it_takes(batch, refusals)
                fresh = {keys[text]: vector for text, vector in fetched.items()}
                self._store.put(fresh)
                vectors |= fresh
                advance(len(batch))
        self._warn_of(refusals, len(keys))
        zeros = bytes(self._size * _BYTES_PER_NUMBER)
        joined = b"".join(vectors.get(keys[text], zeros) for text in texts)
        return np.frombuffer(joined, np.float32).reshape(len(texts), self._size)

    def _fetch_what_it_takes(self, texts: list[str], refusals: list[Refused]) -> dict[str, bytes]:
        """One bad text gets its whole batch refused, so halve the batch until it stands alone."""
        try:
            return self._fetch(texts)
        except Refused as refusal:
            if len(texts) == 1:
                # If it refuses this too, the fault is not the text's, and the run ends.
                self._fetch([_HARMLESS_TEXT])
                refusals.append(refusal)
                return {}
        middle = len(texts) // 2
        first_half = self._fetch_what_it_takes(texts[:middle], refusals)
        return first_half | self._fetch_what_it_takes(texts[middle:], refusals)

    def _fetch(self, texts: list[str]) -> dict[str, bytes]:
        # Endpoints refuse an empty text.
        body = {"model": self.name, "input": [text or " " for text in texts]}
        reply = self._endpoint.post(body, private=texts)
        try:
            found = {
                each.get("index", at): each["embedding"] for at, each in enumerate(reply["data"])
            }
            vectors = {text: unit_rows([found[at]]).tobytes() for at, text in enumerate(texts)}
        except (TypeError, KeyError, ValueError, AttributeError):
            raise InputError(
                f"{self._endpoint.name} did not send one vector for each text. Check the URL."
            ) from None
        self._check_sizes(vectors.values())
        return vectors

    def _check_sizes(self, vectors: Iterable[bytes]) -> None:
        for vector in vectors:
            size = len(vector) // _BYTES_PER_NUMBER
            self._size = self._size or size
            if size != self._size:
                raise InputError(
                    f"{self._endpoint.name} has sent vectors of {self._size} and of {size} numbers "
                    f"for {self.name}, so that name stands for more than one model. Make it one, "
                    "and drop the kept vectors with `cachelint store --clear`."
                )

    def _warn_of(self, refusals: list[Refused], total: int) -> None:
        by_kind: dict[str, list[Refused]] = {}
        for refusal in refusals:
            by_kind.setdefault(refusal.kind, []).append(refusal)
        for alike in by_kind.values():
            logging.getLogger(__name__).warning(
                f"{self._endpoint.name} refused {len(alike):,} of {total:,} texts with "
                f"{alike[0].reason}. They are similar to no other text."
            )
