"""Policies are versioned TOML files, the built-in ones included."""

import dataclasses
import difflib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from cachelint.errors import InputError
from cachelint.pipeline.policy import Policy
from cachelint.toml_file import check_format_version, read_toml

FORMAT_VERSION = 1
_BUILT_IN = Path(__file__).parent / "policies"


def _one_of(*choices: str) -> tuple[str, Callable[[Any], bool]]:
    return " or ".join(f'"{choice}"' for choice in choices), lambda value: value in choices


def _is_names(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(name, str) for name in value)


_TEXT = "text", lambda value: isinstance(value, str)
_KEYS: dict[str, tuple[str, Callable[[Any], bool]]] = {
    "name": _TEXT,
    "description": _TEXT,
    "embed": _one_of("prompt", "payload", "nothing"),
    "embedder": _TEXT,
    "threshold": (
        "a cosine similarity from -1 to 1",
        lambda value: type(value) in (int, float) and -1 <= value <= 1,
    ),
    "scope": ('"all" or a list of columns', lambda value: value == "all" or _is_names(value)),
    "match_context": ("true or false", lambda value: isinstance(value, bool)),
    "check": _one_of("none", "fingerprint", "identical"),
}


def built_in_policies() -> list[str]:
    return sorted(path.stem for path in _BUILT_IN.glob("*.toml"))


def load_policy(
    name_or_path: str | Path, embedder: str | None = None, threshold: float | None = None
) -> Policy:
    """A built-in policy or a file. `embedder` and `threshold` override what it says."""
    path = Path(name_or_path)
    if name_or_path in built_in_policies():
        path = _BUILT_IN / f"{name_or_path}.toml"
    elif not path.exists():
        raise InputError(
            f"There is no policy {str(name_or_path)!r}. "
            f"Name a TOML file or one of {', '.join(built_in_policies())}."
        )
    settings = read_toml(path)
    check_format_version(path, settings.pop("format_version", None), FORMAT_VERSION)
    overrides = {"embedder": embedder, "threshold": threshold}
    settings |= {key: value for key, value in overrides.items() if value is not None}
    return _changed(Policy(path.stem), settings, path)


def _changed(policy: Policy, settings: dict[str, Any], path: Path) -> Policy:
    for key, value in settings.items():
        if key not in _KEYS:
            close = difflib.get_close_matches(key, list(_KEYS), 1)
            advice = f'Did you mean "{close[0]}"?' if close else f"The keys are {', '.join(_KEYS)}."
            raise InputError(f'{path}: "{key}" is not part of a policy. {advice}')
        wanted, is_valid = _KEYS[key]
        if not is_valid(value):
            raise InputError(f"{path}: {key} is {value!r}. Make it {wanted}.")
    values: dict[str, Any] = {
        key: tuple(value) if isinstance(value, list) else value for key, value in settings.items()
    }
    return dataclasses.replace(policy, **values)
