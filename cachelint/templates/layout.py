"""Take a text apart at its JSON: the prose, and every leaf by its path."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any, NamedTuple

from cachelint.request.canonical import digest
from cachelint.request.embedded_json import dump_json, split_json

# Stands where a JSON value was. Normalising treats it as white space, so no text contains it.
JSON_MARK = "\x1e"


class Layout(NamedTuple):
    prose: str
    values: list[Any]

    @classmethod
    def of(cls, text: str) -> "Layout":
        if '"' not in text:
            return cls(text, [])
        prose, values = split_json(text)
        return cls(JSON_MARK.join(prose), values)

    @property
    def shape(self) -> str:
        """Equal where the JSON has the same top-level keys; empty where there is none."""
        keys = [sorted(value) if isinstance(value, dict) else None for value in self.values]
        return digest(keys)[:16] if keys else ""

    def strings(self) -> dict[str, list[str]]:
        """The strings in the JSON, in order, under paths such as `$.segments[].text`."""
        found: defaultdict[str, list[str]] = defaultdict(list)
        self._walk(lambda path, leaf: found[path].append(leaf) if isinstance(leaf, str) else None)
        return found

    def leaves(self) -> dict[str, list[str]]:
        """Like `strings`, with numbers, booleans and nulls as JSON text."""
        found: defaultdict[str, list[str]] = defaultdict(list)
        self._walk(
            lambda path, leaf: found[path].append(
                leaf if isinstance(leaf, str) else dump_json(leaf)
            )
        )
        return found

    def without(self, paths: set[str]) -> list[Any]:
        """The JSON with the strings under `paths` blanked."""
        return self._walk(
            lambda path, leaf: "" if path in paths and isinstance(leaf, str) else leaf
        )

    def _walk(self, visit: Callable[[str, Any], Any]) -> list[Any]:
        def walk(value: Any, path: str) -> Any:
            if isinstance(value, dict):
                return {key: walk(member, f"{path}.{key}") for key, member in value.items()}
            if isinstance(value, list):
                return [walk(item, f"{path}[]") for item in value]
            return visit(path, value)

        return [walk(value, f"${number or ''}") for number, value in enumerate(self.values)]
