"""The standard fields of a log, and which of its columns feeds each."""

import difflib
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

from cachelint.errors import InputError

Kind = Literal["text", "body", "time", "flag", "number", "list", "locale"]

FIELDS: dict[str, Kind] = {
    "request_id": "text",
    "timestamp": "time",
    "model": "text",
    "cache_hit": "flag",
    "request_body": "body",
    "response_body": "body",
    "request_hash": "text",
    "response_hash": "text",
    "response_id": "text",
    "origin_id": "text",
    "similarity": "number",
    "miss_reason": "text",
    "tenant": "text",
    "user": "text",
    "locale": "locale",
    "role": "text",
    "knowledge_version": "text",
    "config_version": "text",
    "source_ids": "list",
    "conversation_id": "text",
    "content_class": "text",
    "cost_usd": "number",
    "latency_ms": "number",
    "feedback": "text",
    "handoff": "flag",
}
SCOPE_FIELDS = ("model", "tenant", "locale", "role", "knowledge_version", "config_version")
TIME_BUCKETS = {"hour": "%Y-%m-%d %H:00", "day": "%Y-%m-%d"}

TRUE_WORDS = ("true", "t", "1", "1.0", "yes", "y", "hit")
FALSE_WORDS = ("false", "f", "0", "0.0", "no", "n", "miss", "none", "bypass")
BLANK_WORDS = ("", "null", "\\n")

_REQUIRED = (
    ("model",),
    ("cache_hit",),
    ("request_body", "request_hash"),
    ("response_body", "response_hash", "response_id"),
)


def plain_name(column: str) -> str:
    """`Cache Hit`, `cacheHit` and `cache_hit` are one header."""
    return re.sub(r"[\W_]+", "", column).lower()


class Columns:
    """Resolves the names that users give to the columns that a log has."""

    def __init__(self, log_name: str, present: Sequence[str], mapping: Mapping[str, str]) -> None:
        self._log_name = log_name
        self._present = present
        self._mapping = mapping
        for field in mapping:
            if field not in FIELDS:
                raise InputError(
                    f"--map: {field!r} is not a field. Write field=column, "
                    f"where field is one of {', '.join(FIELDS)}."
                )
        self.of_field = {field: column for field in FIELDS if (column := self._feeding(field))}

    def __contains__(self, field: str) -> bool:
        return field in self.of_field

    def require_log(self) -> None:
        for choices in _REQUIRED:
            self.require(*choices)

    def require(self, *choices: str, needed_for: str = "") -> None:
        if not any(field in self for field in choices):
            unused = [name for name in self._present if name not in self.of_field.values()]
            guess = difflib.get_close_matches(choices[0], unused, 1, 0.4) or ["COLUMN"]
            raise InputError(
                f'{self._log_name} has no "{choices[0]}" column{needed_for and ", which "}'
                f"{needed_for}{needed_for and ' needs'}. Try --map {choices[0]}={guess[0]} "
                f"(it has {_listed(self._present)})."
            )

    def find(self, name: str) -> tuple[str, Kind]:
        """The column and kind behind a field, or behind any other column's name."""
        if name in self.of_field:
            return self.of_field[name], FIELDS[name]
        if column := self._named(name):
            return column, "text"
        raise InputError(
            f'{self._log_name} has no "{name}" column. Pick from {_listed(self._present)}.'
        )

    def _feeding(self, field: str) -> str | None:
        column = self._named(self._mapping.get(field, field))
        if column is None and field in self._mapping:
            raise InputError(
                f'--map {field}: {self._log_name} has no "{self._mapping[field]}" column. '
                f"Pick from {_listed(self._present)}."
            )
        return column

    def _named(self, name: str) -> str | None:
        if name in self._present:
            return name
        matches = [column for column in self._present if plain_name(column) == plain_name(name)]
        if len(matches) > 1:
            raise InputError(
                f"{self._log_name} has several columns like {name!r}: {_listed(matches)}. "
                f"Choose one with --map {name}=COLUMN."
            )
        return matches[0] if matches else None


def _listed(names: Iterable[str], most: int = 15) -> str:
    names = list(names)
    return ", ".join(names[:most]) + (", ..." if len(names) > most else "")
