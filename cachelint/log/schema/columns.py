"""Which of a log's columns feeds each field: by `--map`, else by its gateway, else by name."""

import shlex
from collections.abc import Callable, Iterable, Mapping, Sequence

import polars as pl

from cachelint.errors import InputError
from cachelint.log.schema.fields import FIELDS, Kind, is_a_name, plain_name
from cachelint.log.schema.gateway import recognise
from cachelint.log.schema.hints import SAMPLE_ROWS, hint
from cachelint.log.schema.mapping import Choice, choices_in


class Columns:
    def __init__(
        self,
        log_name: str,
        present: Sequence[str],
        mapping: Mapping[str, str],
        gateway: str | None = None,
        raw_rows: Callable[[], pl.LazyFrame] = pl.LazyFrame,
    ) -> None:
        """`raw_rows` gives the log's own columns: every row or, where that is dear, a sample."""
        self.log_name = log_name
        self.raw_rows = raw_rows
        self.present = present
        self.gateway = recognise(present, gateway)
        for field in mapping:
            if field not in FIELDS:
                raise InputError(
                    f"--map: {field!r} is not a field. Write field=column, "
                    f"where field is one of {', '.join(FIELDS)}."
                )
        self.of_field = {
            field: choices for field in FIELDS if (choices := self._choices_for(field, mapping))
        }
        self.skip = list(filter(None, map(self._choices, self.gateway.skip)))
        self.failed = list(filter(None, map(self._choices, self.gateway.failed)))
        self.row_key = list(filter(None, map(self._named, self.gateway.row_key)))
        self.row_version = self._named(self.gateway.row_version) if self.row_key else None

    def __contains__(self, field: str) -> bool:
        return field in self.of_field

    def require_log(self) -> None:
        """A log of an app with no cache has no hit column, so each command asks for that."""
        self.require("model")
        self.require("response_body", "response_hash", "response_id")
        # With answers and no requests, a column's name is the likelier reason than ids alone.
        if "response_body" in self and not self.gateway.name:
            self.require("request_body", "request_hash")

    def require(self, *fields: str, needed_for: str = "") -> None:
        """Any one of them will do."""
        if any(field in self for field in fields):
            return
        field = fields[0]
        missing = f'{self.log_name} has no "{field}" column'
        if needed_for:
            missing += f", which {needed_for} needs"
        raise InputError(f"{missing}. {self.how_to_map(field)}")

    def how_to_map(self, field: str) -> str:
        sample = self.raw_rows().head(SAMPLE_ROWS).collect()
        location = hint(field, sample, self.feeding(*FIELDS)) or "COLUMN"
        advice = f"Try --map {shlex.quote(f'{field}={location}')} (it has {_listed(self.present)})."
        if field == "cache_hit" and self.gateway.hits_advice:
            return f"{self.gateway.hits_advice} {advice}"
        if field.endswith("_body") and self.gateway.name:
            return f"{self.gateway.bodies_advice} {advice}"
        return advice

    def feeding(self, *fields: str) -> set[str]:
        """The columns that any of these fields is read from."""
        return {choice.column for field in fields for choice in self.of_field.get(field, ())}

    def find(self, name: str) -> tuple[list[Choice], Kind]:
        """What lies behind a field, any other column's name, or a path into one."""
        if name in self.of_field:
            return self.of_field[name], FIELDS[name]
        if choices := self._choices(name):
            return choices, "text"
        raise InputError(
            f'{self.log_name} has no "{name}" column. Pick from {_listed(self.present)}.'
        )

    def _choices_for(self, field: str, mapping: Mapping[str, str]) -> list[Choice]:
        if field in mapping:
            if choices := self._choices(mapping[field]):
                return choices
            raise InputError(
                f'--map {field}: {self.log_name} has no "{mapping[field]}" column. '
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
        if name in self.present:
            return name
        if not plain_name(name):
            return None
        matches = [column for column in self.present if plain_name(column) == plain_name(name)]
        if len(matches) > 1:
            raise InputError(
                f"{self.log_name} has several columns like {name!r}: {_listed(matches)}. "
                f"Choose one with --map {name}=COLUMN."
            )
        return matches[0] if matches else None


def _listed(names: Iterable[str], most: int = 15) -> str:
    names = list(names)
    shown = list(filter(is_a_name, names))[:most]
    if len(shown) < len(names):
        shown.append("...")
    return ", ".join(shown)
