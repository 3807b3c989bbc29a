"""Check a file's values against the types that declare them, and say what is wanted in words."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import inspect

from cachelint.errors import InputError

Count = Annotated[int, msgspec.Meta(ge=0)]
Share = Annotated[float, msgspec.Meta(ge=0, le=1)]


def checked(path: Path, key: str, value: Any, forms: Sequence[Any]) -> Any:
    """`value` as the first of these types that it fits. msgspec takes no union of two texts."""
    for form in forms:
        try:
            return msgspec.convert(value, form)
        except msgspec.ValidationError:
            continue
    wanted = " or ".join(_in_words(inspect.type_info(form)) for form in forms)
    raise InputError(f"{path}: {key} is {value!r}. Make it {wanted}.")


def _in_words(form: inspect.Type) -> str:
    match form:
        case inspect.Metadata(extra_json_schema={"description": description}):
            return str(description)
        case inspect.LiteralType(values=choices):
            return " or ".join(f'"{choice}"' for choice in choices)
        case inspect.FloatType(ge=low, le=high):
            return f"a number from {low} to {high}"
        case inspect.IntType():
            return "a whole number"
        case inspect.BoolType():
            return "true or false"
        case inspect.StrType():
            return "text"
        case inspect.VarTupleType():
            return "a list of names"
        case inspect.DictType(value_type=inspect.StrType()):
            return "a table of texts"
        case _:
            return "a table"
