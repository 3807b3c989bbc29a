"""The models of one run, each found and loaded only when first needed."""

from functools import cache

from cachelint.pipeline.embedder import Embedder
from cachelint.pipeline.entailment import Entailment
from cachelint.pipeline.progress import Progress, silent
from cachelint.pipeline.store import Store, store_path
from cachelint.pipeline.token_window import TokenWindow


class Models:
    def __init__(self, use_cache: bool = True, progress: Progress = silent) -> None:
        self.store = Store(store_path() if use_cache else None)
        self.progress = progress
        self.embedder = cache(lambda name: Embedder(name, self.store, progress))
        self.entailment = cache(lambda name: Entailment(name, self.store, progress))
        self.token_window = cache(TokenWindow)
