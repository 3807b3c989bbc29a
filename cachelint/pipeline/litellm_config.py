"""The cache in a LiteLLM proxy's `config.yaml`, as the settings of a policy."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import yaml

from cachelint.errors import InputError

SUFFIXES = (".yaml", ".yml")
_SECTIONS = {"litellm_settings", "model_list", "general_settings", "router_settings"}
_SEMANTIC_TYPES = ("redis-semantic", "valkey-semantic", "qdrant-semantic")
_EXACT_TYPES = ("redis", "local", "s3", "gcs", "azure-blob")
_TYPES_THAT_IGNORE_TTL = ("qdrant-semantic", "gcs", "azure-blob")
_TTL_WHEN_UNSET = {"redis": 60, "local": 600}
_TEXT_CALL_TYPES = ("acompletion", "atext_completion", "aresponses", "anthropic_messages")
_FROM_ENVIRONMENT = "os.environ/"


def policy_settings(path: Path, preset: Callable[[str], dict[str, Any]]) -> dict[str, Any]:
    """What a policy file for the same cache would say. `preset` gives a preset's settings."""
    config = _with_includes(path)
    if _SECTIONS.isdisjoint(config):
        raise InputError(
            f"{path} is not a LiteLLM config: it has no litellm_settings or model_list. "
            "Other policies are TOML files."
        )
    settings = _Section(path, config).section("litellm_settings")
    params = settings.section("cache_params")
    kind = params.choice("type", (*_EXACT_TYPES, *_SEMANTIC_TYPES))
    is_semantic = kind in _SEMANTIC_TYPES
    if settings.get("cache") is not True or not _caches_text(params):
        off = {"name": path.name, "description": "LiteLLM with no cache.", "cache": False}
        return preset("litellm-exact") | off
    # To leave it out would assume a boundary between models that the real cache lacks.
    if _Section(path, config).section("router_settings").get("caching_groups"):
        raise InputError(
            f"{path}: router_settings.caching_groups shares answers between models, which "
            "cannot be replayed. Use --policy litellm --set 'scope=[\"tenant\"]'."
        )

    written = preset("litellm" if is_semantic else "litellm-exact")
    written |= {"name": path.name, "description": f"LiteLLM's {kind} cache."}
    if "max_messages" in params.values:
        written["messages"]["most"] = int(params.number("max_messages") or 0)
    if ttl := _ttl(kind, params, settings):
        written["ttl"] = f"{ttl:f}s"
    if is_semantic:
        return written | _semantic_settings(kind, params, config, written["stands_in_for"])
    if params.choice("exact_cache_scope", ("key", "team")) == "team":
        written["scope"] = ["model", "tenant"]
    return written


def _semantic_settings(
    kind: str, params: "_Section", config: dict[str, Any], default_embedder: str
) -> dict[str, Any]:
    threshold = params.number("similarity_threshold")
    if threshold is None or threshold > 1:
        raise InputError(
            f"{params.path}: a {kind} cache needs cache_params.similarity_threshold, from 0 to 1."
        )
    written: dict[str, Any] = {"threshold": threshold}
    if params.choice("semantic_cache_scope", ("key", "end_user")) == "end_user":
        written["scope"] = ["model", "tenant", "api_key_id", "user"]
    name = params.get(f"{kind.replace('-', '_')}_cache_embedding_model") or default_embedder
    written["stands_in_for"] = _model_behind(str(name), config.get("model_list"))
    return written


def _model_behind(name: str, model_list: Any) -> str:
    """The cache names its embedder as a caller would, by an alias in `model_list`."""
    for deployment in model_list if isinstance(model_list, list) else ():
        match deployment:
            case {"model_name": alias, "litellm_params": {"model": model}} if alias == name:
                return str(model)
    return name


def _caches_text(params: "_Section") -> bool:
    supported = params.names("supported_call_types")
    if supported is None:
        supported = list(_TEXT_CALL_TYPES)
    excluded = params.names("excluded_call_types") or []
    return any(each in supported and each not in excluded for each in _TEXT_CALL_TYPES)


def _ttl(kind: str, params: "_Section", settings: "_Section") -> float | None:
    if kind in _TYPES_THAT_IGNORE_TTL:
        return None
    if kind == "local" and (ttl := params.number("default_in_memory_ttl")):
        return ttl
    if kind.startswith(("redis", "valkey")) and (ttl := params.number("default_in_redis_ttl")):
        return ttl
    fallback = settings.number("default_redis_ttl") if kind == "redis" else None
    return params.number("ttl") or fallback or _TTL_WHEN_UNSET.get(kind)


def _with_includes(root: Path) -> dict[str, Any]:
    """As LiteLLM merges them: a later file extends a list, and replaces any other section."""
    config: dict[str, Any] = {}
    waiting, seen = [root], set()
    while waiting:
        path = waiting.pop(0)
        if path.resolve() in seen:
            continue
        seen.add(path.resolve())
        content = _read_yaml(path)
        waiting += [path.parent / name for name in _Section(path, content).names("include") or ()]
        for name, value in content.items():
            are_lists = isinstance(value, list) and isinstance(config.get(name), list)
            config[name] = config[name] + value if are_lists else value
    return config


def _read_yaml(path: Path) -> dict[str, Any]:
    try:
        content = yaml.safe_load(path.read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        # PyYAML's message quotes the line, which may hold a password.
        mark = getattr(error, "problem_mark", None)
        place = f" at line {mark.line + 1}" if mark else ""
        raise InputError(f"{path} is not valid YAML{place}. Correct it.") from None
    return content if isinstance(content, dict) else {}


class _Section:
    """A mapping of the config. No message quotes a value, which may be a secret."""

    def __init__(self, path: Path, values: dict[str, Any]) -> None:
        self.path = path
        self.values = values

    def get(self, name: str) -> Any:
        value = self.values.get(name)
        if not (isinstance(value, str) and value.startswith(_FROM_ENVIRONMENT)):
            return value
        variable = value.removeprefix(_FROM_ENVIRONMENT)
        if variable not in os.environ:
            raise InputError(f"{self.path} takes {name} from ${variable}. Set that variable.")
        text = os.environ[variable]
        return {"true": True, "false": False}.get(text.strip().lower(), text)

    def section(self, name: str) -> "_Section":
        values = self.values.get(name) or {}
        if not isinstance(values, dict):
            raise self._must_be(name, "a mapping")
        return _Section(self.path, values)

    def choice(self, name: str, choices: tuple[str, ...]) -> str:
        """The first choice is LiteLLM's default."""
        value = self.get(name) or choices[0]
        if value not in choices:
            raise self._must_be(name, f"one of {', '.join(choices)}")
        return str(value)

    def names(self, name: str) -> list[str] | None:
        values = self.get(name)
        if values is not None and not isinstance(values, list):
            raise self._must_be(name, "a list")
        return None if values is None else list(map(str, values))

    def number(self, name: str) -> float | None:
        if (value := self.get(name)) is None:
            return None
        try:
            number = float(value)
        except (TypeError, ValueError):
            raise self._must_be(name, "a number") from None
        if not 0 <= number < 1e12:
            raise self._must_be(name, "a number that is not negative")
        return number

    def _must_be(self, name: str, wanted: str) -> InputError:
        return InputError(f"{self.path}: {name} must be {wanted}. Correct it.")
