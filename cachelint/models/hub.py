"""Find a model's files: in a folder, in the local cache or, on first use, on the model hub."""

import json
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
    """`name` is a folder, or a name on the hub with an optional `@REVISION`."""
    folder = Path(name).expanduser()
    if folder.is_dir():
        files = sorted(file for file in folder.rglob("*") if file.is_file())
        stamps = [(str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in files]
        return ModelFiles(folder, digest(stamps))
    if name.startswith((".", "/", "~")):
        raise InputError(f"The model folder {name} does not exist. Check --embedder.")
    name, _, revision = name.partition("@")
    repository = name if "/" in name else f"sentence-transformers/{name}"
    revision = revision or "main"
    folder = _cached(repository, revision, weights) or _download(repository, revision, weights)
    return ModelFiles(folder, f"{repository}@{folder.name}")


def first_module(folder: Path) -> tuple[Path, bool]:
    """Where the tokenizer and the main weights are, and whether those are static embeddings."""
    listing = folder / "modules.json"
    try:
        module = json.loads(listing.read_bytes())[0]
        return folder / module["path"], module["type"].endswith("StaticEmbedding")
    except FileNotFoundError:
        return folder, False
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise InputError(f"{listing} does not list a model's modules. Get it again.") from error


def _cached(repository: str, revision: str, weights: bool) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    try:
        # A static model has no config.json, and a plain transformer no modules.json.
        found = [
            try_to_load_from_cache(repository, file, revision=revision)
            for file in ("config.json", "modules.json")
        ]
    except ValueError as error:
        raise InputError(
            f"{repository} is neither a folder nor a model's name. Check --embedder."
        ) from error
    folder = next((Path(file).parent for file in found if isinstance(file, str)), None)
    needed = _WEIGHTS if weights else ("tokenizer.json",)
    return folder if folder and any(_has(folder, pattern) for pattern in needed) else None


def _has(folder: Path, pattern: str) -> bool:
    module, _ = first_module(folder)
    return any(module.glob(pattern))


def _download(repository: str, revision: str, weights: bool) -> Path:
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils import disable_progress_bars  # type: ignore[attr-defined]

    if not sys.stderr.isatty():
        disable_progress_bars()

    def fetch(patterns: list[str]) -> Path:
        return Path(
            snapshot_download(
                repository,
                revision=revision,
                allow_patterns=patterns,
                ignore_patterns=_OTHER_RUNTIMES,
            )
        )

    try:
        # Weights come last, so that their presence shows that a download finished.
        folder = fetch(_TEXT_FILES)
        for pattern in _WEIGHTS if weights else ():
            if _has(fetch([pattern]), pattern):
                break
    except Exception as error:  # The hub's client raises its own, its HTTP library's and OSError.
        raise InputError(
            f"Cannot download the model {repository}@{revision}: {first_line(error)}. "
            "Check its name and the network, copy it into HF_HOME, or judge with --no-model."
        ) from error
    return folder
