"""Any model that sentence-transformers can load, in float32."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from cachelint.models.encoder import Tokenised, Tokens, Vectors
from cachelint.models.hub import first_module
from cachelint.models.inference import DEVICE, prepare, silence_transformers
from cachelint.models.number_format import NumberFormat


class LibraryEncoder:
    def __init__(self, folder: Path) -> None:
        from sentence_transformers import SentenceTransformer

        silence_transformers()
        model = SentenceTransformer(str(folder), device="cpu", local_files_only=True)
        self._model = prepare(model, NumberFormat.FLOAT32)
        _, is_static = first_module(folder)
        self.window: int | None = None if is_static else model.max_seq_length

    def tokens(self, texts: list[str]) -> list[Tokens]:
        if self.window is None:
            # A static model gives a batch's tokens as one row.
            return [self._features([text])["input_ids"].numpy() for text in texts]
        features = self._features(texts)
        ids, masks = features["input_ids"].numpy(), features["attention_mask"].numpy()
        return [row[mask == 1] for row, mask in zip(ids, masks, strict=True)]

    def vectors(self, texts: Sequence[Tokenised], number_format: NumberFormat) -> Vectors:
        assert number_format is NumberFormat.FLOAT32
        features = {
            name: value.to(DEVICE) if torch.is_tensor(value) else value
            for name, value in self._features([each.text for each in texts]).items()
        }
        with torch.inference_mode():
            vectors = torch.nn.functional.normalize(self._model(features)["sentence_embedding"])
        return np.asarray(vectors.cpu().numpy())

    def _features(self, texts: list[str]) -> dict[str, Any]:
        prompt = self._model.prompts.get(self._model.default_prompt_name) or None
        return dict(self._model.preprocess(texts, prompt=prompt))
