"""A team's own function, named in a policy as `myapp.cache:key_text`."""

import pkgutil
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Any

from cachelint.errors import InputError, first_line


class FunctionError(InputError):
    """Its message names the place and not the error's text, which may quote a prompt."""


class Function:
    def __init__(self, name: str, folder: Path) -> None:
        """It is looked for beside the policy and in the working folder, then among the packages."""
        self.name = name
        try:
            with _importing_from(folder.resolve(), Path.cwd()), redirect_stdout(sys.stderr):
                self._call = pkgutil.resolve_name(name)
        except (Exception, SystemExit) as error:
            raise InputError(
                f"Cannot import {name}: {type(error).__name__}: {first_line(error)}. "
                "Run from the folder that holds it, or install it."
            ) from error

    def __call__(self, gives: type | tuple[type, ...], *arguments: Any) -> Any:
        try:
            result = self._call(*arguments)
        except (Exception, SystemExit) as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            raise FunctionError(
                f"{self.name} raised {type(error).__name__} "
                f"({Path(place.filename).name}, line {place.lineno})"
            ) from error
        if not isinstance(result, gives):
            raise FunctionError(f"{self.name} returned a {type(result).__name__}")
        return result


@contextmanager
def _importing_from(*folders: Path) -> Iterator[None]:
    # The folders stay on the path, for what the function imports when it is called.
    sys.path[:0] = [name for name in map(str, folders) if name not in sys.path]
    # Python takes a file edited within the same second, at the same size, for unchanged.
    before, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        yield
    finally:
        sys.dont_write_bytecode = before
