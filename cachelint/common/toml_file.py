"""The TOML files that users keep: configuration and policies."""

import difflib
import tomllib
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

from cachelint.errors import InputError, first_line


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f"{path} is not valid TOML: {first_line(error)}. Correct that line."
        ) from error


def check_keys(path: Path, keys: Iterable[str], known: Collection[str]) -> None:
    for key in keys:
        if key not in known:
            close = difflib.get_close_matches(key, sorted(known), 1)
            advice = (
                f'Did you mean "{close[0]}"?' if close else f"Pick from {', '.join(sorted(known))}."
            )
            raise InputError(f'{path}: "{key}" is not a setting here. {advice}')


def check_format_version(path: Path, version: object, newest: int) -> None:
    if version is None:
        raise InputError(f"{path} has no format_version. Add format_version = {newest}.")
    if type(version) is not int or not 1 <= version <= newest:
        raise InputError(
            f"{path} has format_version {version!r}, and this cachelint reads up to {newest}. "
            "Upgrade cachelint, or correct the version."
        )
