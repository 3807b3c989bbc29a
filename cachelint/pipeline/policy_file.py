"""Policies are versioned TOML files, the built-in ones and the presets included."""

import dataclasses
import re
from collections.abc import Mapping
from datetime import timedelta
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Union, get_args, get_origin, get_type_hints

from msgspec import Meta

from cachelint.common.declared_values import checked
from cachelint.common.durations import parse_duration
from cachelint.common.toml_file import check_format_version, check_keys, read_toml
from cachelint.errors import InputError
from cachelint.pipeline import litellm_config
from cachelint.pipeline.classifier import Classifier
from cachelint.pipeline.functions import Function
from cachelint.pipeline.message_text import MessageText
from cachelint.pipeline.policy import LOGGED_VECTORS, UNITS, WORKLOAD_SETTINGS, Policy
from cachelint.templates.stored import templates_in
from cachelint.templates.templates import Templates

FORMAT_VERSION = 2
_BUILT_IN = Path(__file__).parent / "policies"
_LLM_CALL_USD = 0.0001
_REQUIRED = "required"
_FUNCTION_NAME = r"^[\w.]+:[\w.]+\Z"

_POLICY_TYPES = get_type_hints(Policy, include_extras=True)
_MESSAGE_TYPES = get_type_hints(MessageText, include_extras=True)
_WRITTEN_AS: dict[Any, Any] = {
    Function: Annotated[str, Meta(pattern=_FUNCTION_NAME, description='"module:function"')],
    timedelta: Annotated[str, Meta(description="a duration such as 300s or 24h")],
    Classifier: str,
    MessageText: dict,
    Templates: dict,
}
"""How a file writes the types that TOML lacks. `_setting` builds them."""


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
    takes_logged_vectors = written.get("embed") != "payload"
    if embedder and (takes_logged_vectors or not embedder.startswith(LOGGED_VECTORS)):
        written["embedder"] = embedder
    if written.get("threshold") == _REQUIRED:
        if threshold is None:
            raise InputError(
                f"{name_or_path} has no default threshold. Give yours with --threshold."
            )
        del written["threshold"]
    if written.get("verifier") == "llm":
        written.setdefault("verifier_cost", _LLM_CALL_USD)
    return _policy_from(written, path, threshold)


def names_its_embedder(name_or_path: str | Path) -> bool:
    return name_or_path not in built_in_policies() and "embedder" in _read(name_or_path)[1]


def _policy_from(written: dict[str, Any], path: Path, threshold: float | None) -> Policy:
    """`path` is where the files and functions that it names are looked for."""
    check_keys(path, written, _POLICY_TYPES)
    # Assuming protection that the real cache lacks would pass a gate that should fail.
    if _is_function(written.get("embed")) and "scope" not in written:
        raise InputError(
            f'{path} names a function but no scope. Add your cache\'s, as scope = ["model"].'
        )
    workloads = checked(path, "workloads", written.pop("workloads", {}), [dict])
    embeds_payload = written.get("embed", "payload") == "payload"
    defaults = Policy(path.stem, match="context" if embeds_payload else "nothing")
    policy = _changed(defaults, written, path, threshold)
    variants = {}
    for workload, changes in workloads.items():
        check_keys(path, checked(path, workload, changes, [dict]), WORKLOAD_SETTINGS)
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


def _changed(
    policy: Policy, written: Mapping[str, Any], path: Path, threshold: float | None
) -> Policy:
    values = {key: _setting(key, value, path) for key, value in written.items()}
    if "threshold" in values:
        slope, offset = UNITS[values.get("threshold_unit", policy.threshold_unit)]
        values["threshold"] = round(slope * values["threshold"] + offset, 9)
        if not -1 <= values["threshold"] <= 1:
            raise InputError(f"{path}: the threshold means no cosine from -1 to 1. Check its unit.")
    if threshold is not None:
        values["threshold"] = threshold
    return dataclasses.replace(policy, **values)


def _setting(key: str, written: Any, path: Path) -> Any:
    """What a `Policy` holds for the value that a file gives."""
    if key == "ttl" and type(written) is int:
        written = f"{written}s"
    value = checked(path, key, written, _written_forms(_POLICY_TYPES[key]))
    match key:
        case "embed" | "scope" | "verifier" if _is_function(value):
            return Function(value, path.parent)
        case "ttl":
            return parse_duration(f"{path}: ttl", value) or None
        case "classifier":
            return Classifier.load(path.parent / value)
        case "messages":
            return _message_text(value, path)
        case "templates":
            return _templates(value, path)
        case _:
            return value


def _written_forms(declared: Any) -> list[Any]:
    is_union = get_origin(declared) in (Union, UnionType)
    alternatives = get_args(declared) if is_union else [declared]
    return [_WRITTEN_AS.get(each, each) for each in alternatives if each is not NoneType]


def _is_function(value: Any) -> bool:
    return isinstance(value, str) and re.match(_FUNCTION_NAME, value) is not None


def _message_text(table: dict[str, Any], path: Path) -> MessageText:
    check_keys(path, table, _MESSAGE_TYPES)
    values = {key: checked(path, key, value, [_MESSAGE_TYPES[key]]) for key, value in table.items()}
    return MessageText(**values)


def _templates(table: dict[str, Any], path: Path) -> Templates:
    try:
        return templates_in(table)
    except (KeyError, ValueError, TypeError, AttributeError) as error:
        raise InputError(f"{path}: [templates] is damaged. Run tune again.") from error
