"""What an embedder can see of a text. It needs the tokenizer alone, not the model."""

import json
import sys
from pathlib import Path

from tokenizers import Tokenizer

from cachelint.errors import InputError
from cachelint.models.hub import find_model, first_module

_DEFAULT_WINDOW = 512
_MOST_CHARACTERS_PER_TOKEN = 32


class TokenWindow:
    def __init__(self, embedder: str) -> None:
        folder, is_static = first_module(find_model(embedder, weights=False).folder)
        if not (folder / "tokenizer.json").is_file():
            raise InputError(f"{embedder} has no tokenizer.json. Name another --embedder.")
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._adds_special_tokens = not is_static
        if is_static:
            # It reads the whole text, unless its tokenizer was saved with a limit.
            self.size: int = (self._tokenizer.truncation or {}).get("max_length", sys.maxsize)
        else:
            self.size = _window_of_transformer(folder)
            self._tokenizer.enable_truncation(self.size)

    def end(self, text: str) -> int | None:
        """The first character that the embedder does not read, if there is one."""
        if len(text.encode()) < self.size - 2:
            return None
        encoding = self._tokenizer.encode(
            text[: self.size * _MOST_CHARACTERS_PER_TOKEN],
            add_special_tokens=self._adds_special_tokens,
        )
        last = max((end for _, end in encoding.offsets), default=0)
        return last if len(encoding) == self.size and text[last:].strip() else None

    def tokens(self, text: str) -> list[str]:
        text = text[: self.size * _MOST_CHARACTERS_PER_TOKEN]
        return list(self._tokenizer.encode(text, add_special_tokens=False).tokens)


def _window_of_transformer(folder: Path) -> int:
    config = folder / "sentence_bert_config.json"
    size = json.loads(config.read_bytes()).get("max_seq_length") if config.is_file() else None
    if size is None and (config := folder / "tokenizer_config.json").is_file():
        size = json.loads(config.read_bytes()).get("model_max_length")
    return size if size and size < 1_000_000 else _DEFAULT_WINDOW
