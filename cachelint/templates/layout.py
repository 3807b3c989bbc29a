"""Take a text apart at its JSON: the prose, and every leaf by its path."""

from collections import defaultdict
from collections.abc import Callable, Collection
from typing import Any, NamedTuple

from cachelint.request.canonical import digest
from cachelint.request.embedded_json import dump_json, json_spelling, split_json

# Stands where a JSON value was. Normalising escapes it, so no text contains it.
JSON_MARK = "\x1e"


class Layout(NamedTuple):
    prose: str
    values: list[Any]
    spelling: object = None
    """The key order and white space of JSON that stands amid prose, where they can matter."""

    @classmethod
    def of(cls, text: str) -> "Layout":
        if '"' not in text:
            return cls(text, [])
        prose, values = split_json(text)
        return cls(JSON_MARK.join(prose), values, json_spelling(text) if any(prose) else None)

    @property
    def shape(self) -> str:
        """Equal where the JSON has the same top-level keys; empty where there is none."""
        if not self.values:
            return ""
        keys = [sorted(value) if isinstance(value, dict) else None for value in self.values]
        return digest(keys)[:16]

    def leaves(self) -> dict[str, list[str]]:
        """In order, under paths such as `$.segments[].text`. Numbers and flags are JSON text."""
        found: defaultdict[str, list[str]] = defaultdict(list)

        def collect(path: str, leaf: Any) -> None:
            found[path].append(leaf if isinstance(leaf, str) else dump_json(leaf))

        self._walk(collect)
        return found

    def without(self, paths: Collection[str]) -> list[Any]:
        """The JSON with the leaves under `paths` blanked. A string stays a string."""

        def blanked(path: str, leaf: Any) -> Any:
            if path not in paths:
                return leaf
            return "" if isinstance(leaf, str) else None

        return self._walk(blanked) if self.values else []

    def _walk(self, visit: Callable[[str, Any], Any]) -> list[Any]:
        def walk(value: Any, path: str) -> Any:
            if isinstance(value, dict):
                return {key: walk(member, f"{path}.{key}") for key, member in value.items()}
            if isinstance(value, list):
                return [walk(item, f"{path}[]") for item in value]
            return visit(path, value)

        return [walk(value, f"${number or ''}") for number, value in enumerate(self.values)]
