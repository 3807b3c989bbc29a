"""Recognise the ordinary sentence-transformers model: BERT or MPNet, and then mean or CLS pooling.

Such a model runs without that library, which takes seconds to import. Any setting that is not
known here leaves the model to the library.
"""

from pathlib import Path
from typing import Any, NamedTuple

import orjson
from safetensors import SafetensorError, safe_open

_MODULES = ["Transformer", "Pooling", "Normalize"]
_MEAN, _CLS = "pooling_mode_mean_tokens", "pooling_mode_cls_token"
_WORDPIECE_TOKENIZERS = ("BertTokenizer", "MPNetTokenizer")


class PlainLayout(NamedTuple):
    folder: Path
    config: dict[str, Any]
    window: int
    pools_by_mean: bool
    """If not, a text's vector is that of its first token."""


def plain_layout(folder: Path) -> PlainLayout | None:
    try:
        modules = _read(folder / "modules.json")
        config = _read(folder / "config.json")
        settings = _read(folder / "sentence_bert_config.json")
        window = settings.pop("max_seq_length")
        pooling = _read(folder / modules[1]["path"] / "config.json")
        modes = [name for name, is_on in pooling.items() if "pooling_mode" in name and is_on]
        is_plain = (
            _has_plain_modules(modules)
            and _has_plain_network(folder, config)
            and _has_plain_tokenizer(folder)
            and modes in ([_MEAN], [_CLS])
            and 0 < window <= config["max_position_embeddings"]
            and not any(settings.values())
            and not _changes_texts_or_vectors(folder)
        )
    except (OSError, ValueError, LookupError, TypeError, AttributeError, SafetensorError):
        return None
    return PlainLayout(folder, config, window, modes == [_MEAN]) if is_plain else None


def _has_plain_modules(modules: list[dict[str, str]]) -> bool:
    kinds = [module["type"].removeprefix("sentence_transformers.models.") for module in modules]
    return kinds in (_MODULES, _MODULES[:2]) and not modules[0]["path"]


def _has_plain_network(folder: Path, config: dict[str, Any]) -> bool:
    with safe_open(folder / "model.safetensors", "numpy") as weights:
        names = weights.keys()
    return (
        config["model_type"] in ("bert", "mpnet")
        and config["hidden_act"] == "gelu"
        and config.get("position_embedding_type", "absolute") == "absolute"
        and not config.get("is_decoder")
        and "auto_map" not in config
        and "embeddings.LayerNorm.weight" in names
    )


def _has_plain_tokenizer(folder: Path) -> bool:
    """transformers builds some tokenizers from their settings, so tokenizer.json must agree."""
    settings = _read(folder / "tokenizer_config.json")
    if settings.get("truncation_side", "right") != "right":
        return False
    if settings["tokenizer_class"] == "PreTrainedTokenizerFast":
        return (folder / "tokenizer.json").is_file()
    if settings["tokenizer_class"] not in _WORDPIECE_TOKENIZERS:
        return False
    normalizer: dict[str, Any] = _read(folder / "tokenizer.json")["normalizer"]
    return normalizer == {
        "type": "BertNormalizer",
        "clean_text": True,
        "handle_chinese_chars": settings.get("tokenize_chinese_chars", True),
        "strip_accents": settings.get("strip_accents"),
        "lowercase": settings.get("do_lower_case", True),
    }


def _changes_texts_or_vectors(folder: Path) -> bool:
    file = folder / "config_sentence_transformers.json"
    settings = _read(file) if file.is_file() else {}
    return bool(settings.get("default_prompt_name") or settings.get("truncate_dim"))


def _read(file: Path) -> Any:
    return orjson.loads(file.read_bytes())
