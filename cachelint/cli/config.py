"""Settings from variables, `cachelint.toml` or `[tool.cachelint]`. Each is named after a flag."""

import os
from pathlib import Path
from typing import Any

import typer

from cachelint.common.toml_file import check_format_version, check_keys, read_toml
from cachelint.errors import InputError

FORMAT_VERSION = 1
DEFAULT_FILES = ("cachelint.toml", "pyproject.toml")


def load_config(context: typer.Context, path: Path | None) -> Path | None:
    """Make the variables, and below them the file's settings, the defaults of this run."""
    named = path or os.environ.get("CACHELINT_CONFIG")
    path = Path(named) if named else next(filter(Path.is_file, map(Path, DEFAULT_FILES)), None)
    context.default_map = (_from_file(context, path) if path else {}) | _from_variables(context)
    return path


def _from_variables(context: typer.Context) -> dict[str, Any]:
    """Typer would split a repeatable one at spaces, which names and mappings hold."""
    return {
        parameter.name: value.splitlines() if parameter.multiple else value
        for flag, parameter in _flags(context.command).items()
        if (value := os.environ.get(f"CACHELINT_{flag.replace('-', '_').upper()}"))
    }


def _from_file(context: typer.Context, path: Path) -> dict[str, Any]:
    settings = read_toml(path)
    if path.name == "pyproject.toml" or "tool" in settings:
        settings = settings.get("tool", {}).get("cachelint", {})
    check_format_version(path, settings.pop("format_version", FORMAT_VERSION), FORMAT_VERSION)

    commands = context.find_root().command.commands  # type: ignore[attr-defined]
    flags = {name: _flags(command) for name, command in commands.items()}
    sections = {
        name: settings.pop(name) for name in commands if isinstance(settings.get(name), dict)
    }
    _check_keys(path, settings, {key for each in flags.values() for key in each})
    for name, section in sections.items():
        _check_keys(path, section, set(flags[name]))

    ours = flags[context.info_name]
    return {
        parameter.name: _as_flag_value(path, key, value, parameter)
        for key, value in [*settings.items(), *sections.get(context.info_name, {}).items()]
        if (parameter := ours.get(key.replace("_", "-")))
    }


def _flags(command: Any) -> dict[str, Any]:
    return {
        parameter.opts[0].removeprefix("--"): parameter
        for parameter in command.params
        if parameter.opts[0].startswith("--") and parameter.name != "config"
    }


def _check_keys(path: Path, settings: dict[str, Any], known: set[str]) -> None:
    check_keys(path, (key.replace("_", "-") for key in settings), known)


def _as_flag_value(path: Path, key: str, value: Any, parameter: Any) -> Any:
    if isinstance(value, dict):
        value = [f"{name}={each}" for name, each in value.items()]
    if parameter.multiple:
        return [str(each) for each in (value if isinstance(value, list) else [value])]
    if isinstance(value, list):
        raise InputError(f'{path}: "{key}" takes one value. Remove the others.')
    return str(value)
