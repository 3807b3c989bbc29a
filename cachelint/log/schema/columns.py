"""Which of a log's columns feeds each field: by `--map`, else by its gateway, else by name."""

import difflib
from collections.abc import Iterable, Mapping, Sequence

from cachelint.errors import InputError
from cachelint.log.schema.fields import FIELDS, Kind, plain_name
from cachelint.log.schema.gateway import recognise
from cachelint.log.schema.mapping import Choice, choices_in


class Columns:
    def __init__(
        self,
        log_name: str,
        present: Sequence[str],
        mapping: Mapping[str, str],
        gateway: str | None = None,
    ) -> None:
        self._log_name = log_name
        self.present = present
        self.gateway = recognise(present, gateway)
        for field in mapping:
            if field not in FIELDS:
                raise InputError(
                    f"--map: {field!r} is not a field. Write field=column, "
                    f"where field is one of {', '.join(FIELDS)}."
                )
        self.of_field = {
            field: choices for field in FIELDS if (choices := self._feeding(field, mapping))
        }
        self.skip = list(filter(None, map(self._choices, self.gateway.skip)))
        self.failed = list(filter(None, map(self._choices, self.gateway.failed)))
        self.row_key = list(filter(None, map(self._named, self.gateway.row_key)))
        self.row_version = self._named(self.gateway.row_version) if self.row_key else None

    def __contains__(self, field: str) -> bool:
        return field in self.of_field

    def require_log(self) -> None:
        self.require("model")
        self.require("cache_hit")
        self.require("response_body", "response_hash", "response_id")
        # With answers and no requests, a column's name is the likelier reason than ids alone.
        if "response_body" in self and not self.gateway.name:
            self.require("request_body", "request_hash")

    def require(self, *choices: str, needed_for: str = "") -> None:
        if any(field in self for field in choices):
            return
        used = {choice.column for each in self.of_field.values() for choice in each}
        unused = [name for name in self.present if name not in used]
        guess = difflib.get_close_matches(choices[0], unused, 1, 0.4) or ["COLUMN"]
        advice = {"cache_hit": self.gateway.hits_advice}.get(choices[0], "")
        if choices[0].endswith("_body") and self.gateway.name:
            advice = self.gateway.bodies_advice
        raise InputError(
            f'{self._log_name} has no "{choices[0]}" column{needed_for and ", which "}'
            f"{needed_for}{needed_for and ' needs'}. {advice}{advice and ' '}"
            f"Try --map {choices[0]}={guess[0]} (it has {_listed(self.present)})."
        )

    def find(self, name: str) -> tuple[list[Choice], Kind]:
        """What lies behind a field, any other column's name, or a path into one."""
        if name in self.of_field:
            return self.of_field[name], FIELDS[name]
        if choices := self._choices(name):
            return choices, "text"
        raise InputError(
            f'{self._log_name} has no "{name}" column. Pick from {_listed(self.present)}.'
        )

    def _feeding(self, field: str, mapping: Mapping[str, str]) -> list[Choice]:
        if field in mapping:
            if choices := self._choices(mapping[field]):
                return choices
            raise InputError(
                f'--map {field}: {self._log_name} has no "{mapping[field]}" column. '
                f"Pick from {_listed(self.present)}."
            )
        declared = self.gateway.fields.get(field, field)
        if not declared:
            return []
        written = declared if isinstance(declared, str) else " | ".join(declared)
        return self._choices(written) or self._choices(field)

    def _choices(self, text: str) -> list[Choice]:
        return [Choice(text, text)] if text in self.present else choices_in(text, self._named)

    def _named(self, name: str) -> str | None:
        if name in self.present or not plain_name(name):
            return name if name in self.present else None
        matches = [column for column in self.present if plain_name(column) == plain_name(name)]
        if len(matches) > 1:
            raise InputError(
                f"{self._log_name} has several columns like {name!r}: {_listed(matches)}. "
                f"Choose one with --map {name}=COLUMN."
            )
        return matches[0] if matches else None


def _listed(names: Iterable[str], most: int = 15) -> str:
    names = list(names)
    return ", ".join(names[:most]) + (", ..." if len(names) > most else "")
