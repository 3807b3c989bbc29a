"""How options are declared, and how commands share groups of them."""

import dataclasses
import functools
import inspect
import re
from collections.abc import Callable, Iterable
from typing import Any

import typer

from cachelint.errors import InputError


def option(flag: str, help: str, metavar: str | None = None, *aliases: str, **more: Any) -> Any:
    return typer.Option(flag, *aliases, help=help, metavar=metavar, **more)


def with_option_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the fields of each dataclass parameter as options, and pass it back whole."""
    groups = {}
    parameters: list[inspect.Parameter] = []
    for name, parameter in inspect.signature(command).parameters.items():
        if dataclasses.is_dataclass(group := parameter.annotation) and isinstance(group, type):
            groups[name] = group
            parameters += inspect.signature(group).parameters.values()
        else:
            parameters.append(parameter)

    @functools.wraps(command)
    def run(**values: Any) -> None:
        for name, group in groups.items():
            values[name] = group(
                **{each.name: values.pop(each.name) for each in dataclasses.fields(group)}
            )
        command(**values)

    keywords = [each.replace(kind=inspect.Parameter.KEYWORD_ONLY) for each in parameters]
    run.__signature__ = inspect.Signature(keywords)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in keywords}
    return run


def changed_flags(options: Any) -> list[str]:
    """The words that would set a group of options as it is. A URL loses its password and query."""
    words = []
    for field in dataclasses.fields(options):
        value, flag = getattr(options, field.name), f"--{field.name.replace('_', '-')}"
        if value != field.default and field.name != "source":
            for each in value if isinstance(value, list) else [value]:
                words += [flag] if each is True else [flag, without_password(str(each))]
    return words


def without_password(text: str) -> str:
    if "://" not in text:
        return text
    return re.sub(r"(://[^:/]*):.*@", r"\1@", text).partition("?")[0]


def pairs(flag: str, values: Iterable[str] | None) -> dict[str, str]:
    """The values of a repeatable `--flag name=value`."""
    found = {}
    for text in values or ():
        name, equals, value = text.partition("=")
        if not (equals and name.strip() and value.strip()):
            raise InputError(f"{flag} {text!r} is not a pair. Write it as name=value.")
        found[name.strip()] = value.strip()
    return found


def listed(values: Iterable[str] | None) -> list[str]:
    """The values of a repeatable flag that also takes them with commas between."""
    return [name.strip() for value in values or () for name in value.split(",") if name.strip()]


def share(text: str | float) -> float:
    """A rate, written as `0.05` or as `5%`."""
    written = str(text).strip()
    try:
        value = float(written[:-1]) / 100 if written.endswith("%") else float(written)
    except ValueError:
        value = -1
    if not 0 <= value <= 1:
        raise typer.BadParameter(f"{written!r} is not a share. Write it like 0.05 or 5%.")
    return value
