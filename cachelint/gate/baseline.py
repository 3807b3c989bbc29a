"""The wrong hits that a team has accepted, so that only new ones fail the gate."""

from datetime import date
from pathlib import Path
from typing import Annotated, Any

import msgspec
import polars as pl
import tomli_w

from cachelint.common.toml_file import check_format_version, check_keys, read_toml
from cachelint.errors import InputError
from cachelint.gate.budgets import Verdicts
from cachelint.gate.check import Check, passes_if
from cachelint.request.canonical import digest

FORMAT_VERSION = 1
_HEADER = """\
# cachelint's baseline. `wrong` holds hashes of request ids; --update-baseline rewrites it.
# To let a request or a golden case through for a while, add:
#
#   [[waivers]]
#   id = "req-01234"
#   reason = "Fixed by the new extraction, which ships next week."
#   expires = 2030-01-31

"""


class Waiver(msgspec.Struct, frozen=True):
    id: str
    reason: Annotated[str, msgspec.Meta(pattern=r"\S")]
    expires: date
    """The last day on which it holds."""


class Baseline(msgspec.Struct, frozen=True):
    """Each field is a key of the file."""

    correct_hits: int = 0
    wrong: frozenset[str] = frozenset()
    waivers: tuple[Waiver, ...] = ()

    def waived(self, today: date) -> set[str]:
        return {waiver.id for waiver in self.waivers if waiver.expires >= today}

    def updated(self, verdicts: Verdicts) -> "Baseline":
        wrong = frozenset(map(_hashed, _wrong_ids(verdicts)))
        return Baseline(verdicts.rate.correct, wrong, self.waivers)

    def check(self, verdicts: Verdicts, today: date) -> Check:
        turned = [name for name in _wrong_ids(verdicts) if _hashed(name) not in self.wrong]
        waived = self.waived(today)
        faults = [name for name in turned if name not in waived]
        detail = f"{len(faults):,} requests turned wrong"
        if len(turned) > len(faults):
            detail += f", and {len(turned) - len(faults):,} more are waived"
        if expired := {waiver.id for waiver in self.waivers}.intersection(faults):
            detail += f"; the waivers of {len(expired):,} have expired"
        detail += f". Correct hits: {verdicts.rate.correct:,}, from {self.correct_hits:,}."
        return Check("baseline", passes_if(not faults), detail, len(faults), 0, faults)

    def to_bytes(self) -> bytes:
        content: dict[str, Any] = {
            "format_version": FORMAT_VERSION,
            "correct_hits": self.correct_hits,
            "wrong": sorted(self.wrong),
        }
        waivers = (
            f"\n[[waivers]]\n{tomli_w.dumps(msgspec.structs.asdict(waiver))}"
            for waiver in self.waivers
        )
        return "".join([_HEADER, tomli_w.dumps(content), *waivers]).encode()


def read_baseline(path: Path) -> Baseline:
    if not path.exists():
        raise InputError(f"{path} does not exist. Create it with --update-baseline.")
    content = read_toml(path)
    check_format_version(path, content.pop("format_version", None), FORMAT_VERSION)
    check_keys(path, content, Baseline.__struct_fields__)
    try:
        tables = msgspec.convert(content.get("waivers", []), list[dict[str, Any]])
        waivers = [_waiver(path, table) for table in tables]
        return msgspec.convert(content | {"waivers": waivers}, Baseline)
    except msgspec.ValidationError as error:
        raise InputError(
            f"{path} is not a baseline. Write a new one with --update-baseline."
        ) from error


def _waiver(path: Path, table: dict[str, Any]) -> Waiver:
    check_keys(path, table, Waiver.__struct_fields__)
    try:
        # People write these by hand: an id as a bare number, or a date with a time of day.
        day = date.fromisoformat(str(table["expires"])[:10])
        return msgspec.convert(table | {"id": str(table["id"]), "expires": day}, Waiver)
    except (KeyError, ValueError, msgspec.ValidationError) as error:
        raise InputError(
            f"{path}: every waiver needs an id, a reason, and expires = YYYY-MM-DD."
        ) from error


def _wrong_ids(verdicts: Verdicts) -> list[str]:
    return verdicts.hits.filter(pl.col("verdict") == "wrong")["request_id"].to_list()


def _hashed(request_id: str) -> str:
    return digest(request_id)[:16]
