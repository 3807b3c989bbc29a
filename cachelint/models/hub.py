"""Find a model's files: in a folder, in the local cache or, on first use, on the model hub."""

import os
import sys
from pathlib import Path
from typing import NamedTuple

from cachelint.errors import InputError, first_line
from cachelint.request.canonical import digest

os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

# Repositories also hold the same weights for other runtimes, several times over.
_TEXT_FILES = ["*.json", "*.txt", "*.model"]
_OTHER_RUNTIMES = ["onnx/*", "openvino/*"]
_WEIGHTS = ("*.safetensors", "*.bin")


class ModelFiles(NamedTuple):
    folder: Path
    revision: str


def find_model(name: str, weights: bool = True) -> ModelFiles:
    folder = Path(name).expanduser()
    if folder.is_dir():
        files = sorted(file for file in folder.rglob("*") if file.is_file())
        stamps = [(str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in files]
        return ModelFiles(folder, digest(stamps))
    if name.startswith((".", "/", "~")):
        raise InputError(f"The model folder {name} does not exist. Check --embedder.")
    repository = name if "/" in name else f"sentence-transformers/{name}"
    folder = _cached(repository, weights) or _download(repository, weights)
    return ModelFiles(folder, f"{repository}@{folder.name}")


def _cached(repository: str, weights: bool) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    try:
        config = try_to_load_from_cache(repository, "config.json")
    except ValueError as error:
        raise InputError(
            f"{repository} is neither a folder nor a model's name. Check --embedder."
        ) from error
    if not isinstance(config, str):
        return None
    folder = Path(config).parent
    needed = _WEIGHTS if weights else ("tokenizer.json",)
    return folder if any(any(folder.glob(pattern)) for pattern in needed) else None


def _download(repository: str, weights: bool) -> Path:
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils import disable_progress_bars  # type: ignore[attr-defined]

    if not sys.stderr.isatty():
        disable_progress_bars()

    def fetch(patterns: list[str]) -> Path:
        return Path(
            snapshot_download(repository, allow_patterns=patterns, ignore_patterns=_OTHER_RUNTIMES)
        )

    try:
        # Weights come last, so that their presence shows that a download finished.
        folder = fetch(_TEXT_FILES)
        for pattern in _WEIGHTS if weights else ():
            if any(fetch([pattern]).glob(pattern)):
                break
    except Exception as error:  # The hub's client raises its own, its HTTP library's and OSError.
        raise InputError(
            f"Cannot download the model {repository}: {first_line(error)}. "
            "Check its name and the network, copy it into HF_HOME, or judge with --no-model."
        ) from error
    return folder
