"""Natural-language inference: does one text follow from another, or contradict it?"""

import gc
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray

from cachelint.common.progress import Progress
from cachelint.models.hub import find_model
from cachelint.models.number_format import NumberFormat, key_in
from cachelint.models.store import Store, store_key

OUTCOMES = ("entailment", "neutral", "contradiction")
_MAX_TOKENS = 320
_TOKENS_PER_BATCH = 1_024


class Entailment:
    def __init__(self, name: str, store: Store, progress: Progress) -> None:
        self.name = name
        self._files = find_model(name)
        self._store = store
        self._progress = progress
        self._loaded: dict[NumberFormat, Any] = {}

    def log_probabilities(
        self, pairs: Sequence[tuple[str, str]], number_format: NumberFormat = NumberFormat.FLOAT32
    ) -> NDArray[np.float32]:
        """For each (premise, hypothesis), one column for each of `OUTCOMES`."""
        revision = self._files.revision
        keys = {
            pair: key_in(number_format, store_key(revision, orjson.dumps(pair))) for pair in pairs
        }
        scores = self._store.get(keys.values())
        if new := {key: pair for pair, key in keys.items() if key not in scores}:
            scores |= self._compute(new, number_format)
        joined = b"".join([scores[keys[pair]] for pair in pairs])
        return np.frombuffer(joined, np.float32).reshape(len(pairs), len(OUTCOMES))

    def _model(self, number_format: NumberFormat) -> Any:
        if number_format not in self._loaded:
            if self._loaded:
                # One format at a time, to spare memory. Only the collector frees a model.
                self._loaded.clear()
                gc.collect()
            with self._progress(f"Loading {self.name}", None):
                from cachelint.models import inference

                with inference.loading(self.name):
                    from transformers import AutoModelForSequenceClassification

                    inference.silence_transformers()
                    model = AutoModelForSequenceClassification.from_pretrained(self._files.folder)
                    self._loaded[number_format] = inference.prepare(model, number_format)
        return self._loaded[number_format]

    @cached_property
    def _tokenizer(self) -> Any:
        from transformers import AutoTokenizer

        from cachelint.models import inference

        with inference.loading(self.name):
            return AutoTokenizer.from_pretrained(self._files.folder)

    def _compute(
        self, pairs: dict[bytes, tuple[str, str]], number_format: NumberFormat
    ) -> dict[bytes, bytes]:
        import torch

        from cachelint.models.inference import batches

        # In this order, the file's weights are let go before the tokenizer takes its room.
        model, tokenizer = self._model(number_format), self._tokenizer
        keys = list(pairs)
        premises, hypotheses = map(list, zip(*pairs.values(), strict=True))
        encoded = tokenizer(premises, hypotheses, truncation=True, max_length=_MAX_TOKENS)
        lengths = list(map(len, encoded["input_ids"]))
        columns = [model.config.label2id[outcome] for outcome in OUTCOMES]
        computed: dict[bytes, bytes] = {}
        description = f"Reading {len(keys) // 2:,} pairs"
        with self._progress(description, sum(lengths)) as advance, torch.inference_mode():
            for batch in batches(lengths, _TOKENS_PER_BATCH):
                rows = {name: [values[at] for at in batch] for name, values in encoded.items()}
                logits = model(**tokenizer.pad(rows, return_tensors="pt").to(model.device)).logits
                scores = logits.float().log_softmax(dim=1)[:, columns].cpu().numpy()
                fresh = {keys[at]: row.tobytes() for at, row in zip(batch, scores, strict=True)}
                self._store.put(fresh)
                computed |= fresh
                advance(sum(lengths[at] for at in batch))
        return computed
