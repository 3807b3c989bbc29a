"""The models of one run, each found and loaded only when first needed."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from typing import TYPE_CHECKING

from cachelint.common.progress import Advance, Progress, silent
from cachelint.models.embedder import Embedder
from cachelint.models.entailment import Entailment
from cachelint.models.store import Store, store_path
from cachelint.models.token_window import TokenWindow

if TYPE_CHECKING:
    from cachelint.models.remote_embedder import RemoteEmbedder


class Models:
    def __init__(self, use_cache: bool = True, progress: Progress = silent) -> None:
        self.store = Store(store_path() if use_cache else None)
        self._progress = progress
        self.embedder = cache(self._embedder)
        self.entailment = cache(self._entailment)
        self.token_window = cache(TokenWindow)

    def progress(self, description: str, total: int | None) -> AbstractContextManager[Advance]:
        return self._progress(description, total)

    @contextmanager
    def quiet(self) -> Iterator[None]:
        """For small steps of work that already shows its progress."""
        shown, self._progress = self._progress, silent
        try:
            yield
        finally:
            self._progress = shown

    def _entailment(self, name: str) -> Entailment:
        return Entailment(name, self.store, self.progress)

    def _embedder(self, name: str, url: str = "") -> "Embedder | RemoteEmbedder":
        if not url:
            return Embedder(name, self.store, self.progress)
        from cachelint.models.remote_embedder import RemoteEmbedder  # Slow to import.

        return RemoteEmbedder(name, url, self.store, self.progress)
