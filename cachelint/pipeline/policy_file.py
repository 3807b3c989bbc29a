"""Policies are versioned TOML files, the built-in ones and the presets included."""

import dataclasses
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, get_args

from cachelint.common.durations import parse_duration
from cachelint.common.toml_file import check_format_version, check_keys, read_toml
from cachelint.errors import InputError
from cachelint.pipeline import litellm_config
from cachelint.pipeline.classifier import Classifier
from cachelint.pipeline.functions import Function
from cachelint.pipeline.message_text import MessageText
from cachelint.pipeline.policy import LOGGED_VECTORS, UNITS, Match, Policy
from cachelint.templates.stored import templates_in

FORMAT_VERSION = 2
_BUILT_IN = Path(__file__).parent / "policies"
_LLM_CALL_USD = 0.0001
_REQUIRED = "required"
_FUNCTION = re.compile(r"[\w.]+:[\w.]+")

Form = tuple[str, Callable[[Any], bool]]
"""What a value must be, in words and as a test."""


def _one_of(*choices: str) -> Form:
    return " or ".join(f'"{choice}"' for choice in choices), lambda value: value in choices


def _or_function(form: Form) -> Form:
    return f'{form[0]} or "module:function"', lambda value: form[1](value) or _is_function(value)


def _number(low: float, high: float) -> Form:
    words = f"a number from {low} to {high}"
    return words, lambda value: type(value) in (int, float) and low <= value <= high


def _is_function(value: Any) -> bool:
    return isinstance(value, str) and _FUNCTION.fullmatch(value) is not None


def _is_texts(values: Any) -> bool:
    return isinstance(values, list) and all(isinstance(each, str) for each in values)


_TEXT: Form = "text", lambda value: isinstance(value, str)
_FLAG: Form = "true or false", lambda value: isinstance(value, bool)
_COUNT: Form = "a whole number", lambda value: type(value) is int and value >= 0
_NAMES: Form = "a list of names", _is_texts
_TABLE: Form = "a table", lambda value: isinstance(value, dict)
_WORKLOAD_KEYS: dict[str, Form] = {
    **dict.fromkeys(("description", "classifier"), _TEXT),
    "cache": _FLAG,
    "embed": _or_function(_one_of("prompt", "payload", "messages", "nothing")),
    "threshold": _number(-1, 2),
    "match": _one_of(*get_args(Match)),
    "check": _one_of("none", "fingerprint", "identical", "settings", "verify", "adaptive"),
    "ignore_slots": _NAMES,
    "documents": _one_of("ordered", "set", "ignore"),
    "confidence": _number(0, 1),
    "ttl": ("a duration such as 300s or 24h", lambda value: type(value) in (str, int)),
}
_KEYS: dict[str, Form] = {
    **_WORKLOAD_KEYS,
    **dict.fromkeys(
        ("name", "embedder", "embedder_url", "stands_in_for", "threshold_setting"), _TEXT
    ),
    **dict.fromkeys(("hit_refreshes_ttl", "invalidate", "store_unfit", "honour_bypass"), _FLAG),
    **dict.fromkeys(("capacity", "evict_at_once"), _COUNT),
    **dict.fromkeys(("messages", "workloads", "templates"), _TABLE),
    "threshold_unit": _one_of(*UNITS),
    "scope": _or_function(
        ('"all", a list of columns', lambda value: value == "all" or _is_texts(value))
    ),
    "required_scope": _NAMES,
    "verifier": _or_function(_one_of("local", "llm")),
    "verifier_cost": _number(0, 100),
    "error_budget": _number(0, 1),
    "eviction": _one_of("lru", "fifo"),
}
_MESSAGE_KEYS: dict[str, Form] = {
    **dict.fromkeys(("format", "between", "between_parts", "before", "after"), _TEXT),
    **dict.fromkeys(("last", "most"), _COUNT),
    **dict.fromkeys(("lowercase", "tool_results", "skip_empty"), _FLAG),
    "roles": _NAMES,
    "format_by_role": (
        "a table of texts",
        lambda value: _TABLE[1](value) and _is_texts([*value.values()]),
    ),
}


def built_in_policies() -> list[str]:
    return sorted(path.stem for path in _BUILT_IN.glob("*.toml"))


def load_policy(
    name_or_path: str | Path,
    embedder: str | None = None,
    threshold: float | None = None,
    settings: Mapping[str, Any] | None = None,
) -> Policy:
    """A built-in policy, its file or LiteLLM's config. The other arguments override what it says.

    `threshold` is a cosine similarity. One in `settings` is in the policy's own unit.
    """
    path, written = _read(name_or_path)
    if base := written.pop("based_on", None):
        if base not in built_in_policies():
            raise InputError(
                f"{path}: based_on is {base!r}. Pick from {', '.join(built_in_policies())}."
            )
        written = _read(base)[1] | {"name": path.stem} | written
    written |= settings or {}
    # Logged vectors are of the text that the real cache embedded, and not of a payload.
    if embedder and not (embedder.startswith(LOGGED_VECTORS) and written.get("embed") == "payload"):
        written["embedder"] = embedder
    if written.get("threshold") == _REQUIRED:
        if threshold is None:
            raise InputError(
                f"{name_or_path} has no default threshold. Give yours with --threshold."
            )
        del written["threshold"]
    if written.get("verifier") == "llm":
        written.setdefault("verifier_cost", _LLM_CALL_USD)
    return policy_from(written, path, threshold)


def names_its_embedder(name_or_path: str | Path) -> bool:
    return name_or_path not in built_in_policies() and "embedder" in _read(name_or_path)[1]


def policy_from(written: Mapping[str, Any], path: Path, threshold: float | None = None) -> Policy:
    """`path` is where the files and functions that it names are looked for."""
    _check(path, written, _KEYS)
    # Assuming protection that the real cache lacks would pass a gate that should fail.
    if _is_function(written.get("embed")) and "scope" not in written:
        raise InputError(
            f'{path} names a function but no scope. Add your cache\'s, as scope = ["model"].'
        )
    start = Policy(
        path.stem, match="context" if written.get("embed", "payload") == "payload" else "nothing"
    )
    policy = _changed(start, written, path, threshold)
    variants = {}
    for workload, changes in written.get("workloads", {}).items():
        _check(path, {workload: changes}, {workload: _TABLE})
        _check(path, changes, _WORKLOAD_KEYS)
        variants[workload] = _changed(policy, changes, path, threshold)
    return dataclasses.replace(policy, workloads=variants)


def _read(name_or_path: str | Path) -> tuple[Path, dict[str, Any]]:
    path = Path(name_or_path)
    if name_or_path in built_in_policies():
        path = _BUILT_IN / f"{name_or_path}.toml"
    elif not path.exists():
        raise InputError(
            f"There is no policy {str(name_or_path)!r}. "
            f"Name a TOML file, a LiteLLM config.yaml or one of {', '.join(built_in_policies())}."
        )
    if path.suffix.lower() in litellm_config.SUFFIXES:
        return path, litellm_config.policy_settings(path, lambda name: _read(name)[1])
    written = read_toml(path)
    check_format_version(path, written.pop("format_version", None), FORMAT_VERSION)
    return path, written


def _check(path: Path, written: Mapping[str, Any], forms: Mapping[str, Form]) -> None:
    check_keys(path, written, forms)
    for key, value in written.items():
        wanted, is_valid = forms[key]
        if not is_valid(value):
            raise InputError(f"{path}: {key} is {value!r}. Make it {wanted}.")


def _changed(
    policy: Policy, written: Mapping[str, Any], path: Path, threshold: float | None
) -> Policy:
    values = {key: _value(key, value, path) for key, value in written.items() if key != "workloads"}
    if "threshold" in values:
        slope, offset = UNITS[values.get("threshold_unit", policy.threshold_unit)]
        values["threshold"] = round(slope * values["threshold"] + offset, 9)
        if not -1 <= values["threshold"] <= 1:
            raise InputError(f"{path}: the threshold means no cosine from -1 to 1. Check its unit.")
    if threshold is not None:
        values["threshold"] = threshold
    return dataclasses.replace(policy, **values)


def _value(key: str, value: Any, path: Path) -> Any:
    match key:
        case "embed" | "scope" | "verifier" if _is_function(value):
            return Function(value, path.parent)
        case "ttl":
            return (
                parse_duration(f"{path}: ttl", f"{value}s" if type(value) is int else value) or None
            )
        case "classifier":
            return Classifier.load(path.parent / value)
        case "messages":
            _check(path, value, _MESSAGE_KEYS)
            return MessageText(**{name: _value(name, each, path) for name, each in value.items()})
        case "templates":
            try:
                return templates_in(value)
            except (KeyError, ValueError, TypeError, AttributeError) as error:
                raise InputError(f"{path}: [templates] is damaged. Run tune again.") from error
        case _:
            return tuple(value) if isinstance(value, list) else value
