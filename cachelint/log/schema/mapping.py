"""The small language of `--map` and of the gateway files. Both engines compile it.

metadata.cache.status == HIT, SEMANTIC HIT | "false"
id ~ ^time-\\d+_(.+)
values[names=cache_hit]
cost * 0.01
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from cachelint.errors import InputError

FindColumn = Callable[[str], str | None]

_CHOICE = re.compile(
    r"(?P<location>.+?)(?:\s*~\s*(?P<pattern>.+?))?(?:\s*(?P<test>==|!=)\s*(?P<values>.+?))?"
    r"(?:\s*\*\s*(?P<scale>\d[\d.]*(?:e-?\d+)?))?",
    re.DOTALL,
)
_STEP = re.compile(r"""\[(?:"([^"]+)"|'([^']+)'|(\d+))\]|\.([^.\[]+)""")
_PARALLEL = re.compile(r"\[([^=\]]+)=([^\]]+)\]")


@dataclass(frozen=True)
class Choice:
    """Where to look for a field. The first of a field's choices with a value wins."""

    written: str
    column: str = ""
    path: tuple[str | int, ...] = ()
    """Keys and positions, through JSON text, maps and nested columns alike."""
    keys_column: str = ""
    """`column` is a list of values, this a list of their keys, and `path` the one wanted."""
    pattern: str = ""
    values: tuple[str, ...] = ()
    """In lower case. With any, the result is whether the value is one of them."""
    negated: bool = False
    scale: float = 1.0
    constant: str = ""

    @property
    def is_bare_column(self) -> bool:
        return bool(self.column) and not (self.path or self.pattern or self.values)


def choices_in(text: str, find: FindColumn) -> list[Choice]:
    """Those whose column the log has. Empty if that leaves only a default."""
    may_be_a_name = re.fullmatch(r"[\w .()-]+", text)
    if may_be_a_name and (column := find(text)):
        return [Choice(text, column)]
    # A pattern may hold a bar of its own, so beside one only a bar between spaces separates.
    separator = r"\s\|\s" if "~" in text else r"\|"
    written = [each.strip() for each in re.split(separator, text)]
    choices = [choice for each in written for choice in _choices(each, find)]
    reads_a_column = any(choice.column for choice in choices)
    return choices if reads_a_column or len(written) == 1 else []


def _choices(text: str, find: FindColumn) -> list[Choice]:
    if constant := re.fullmatch(r'"([^"]+)"', text):
        return [Choice(text, constant=constant[1])]
    if not (parts := _CHOICE.fullmatch(text)):
        return []
    pattern = parts["pattern"] or ""
    try:
        groups, scale = re.compile(pattern).groups, float(parts["scale"] or 1)
    except (re.error, ValueError) as error:
        raise InputError(f"--map: cannot read {text!r}: {error}. Correct it.") from error
    values = (parts["values"] or "").split(",")
    choice = Choice(
        text,
        pattern=f"({pattern})" if pattern and not groups else pattern,
        values=tuple(each.strip().lower() for each in values if each),
        negated=parts["test"] == "!=",
        scale=scale,
    )
    return _located(choice, parts["location"].removeprefix("$."), find)


def _located(choice: Choice, location: str, find: FindColumn) -> list[Choice]:
    # A column's own name may hold dots, so the longest that the log has is taken.
    step_starts = [step.start() for step in re.finditer(r"[.\[]", location)]
    for end in [len(location), *reversed(step_starts)]:
        if "[" in location[:end] or not (column := find(location[:end])):
            continue
        choice, rest = replace(choice, column=column), location[end:]
        if parallel := _PARALLEL.fullmatch(rest):
            keys = find(parallel[1])
            return [replace(choice, keys_column=keys, path=(parallel[2],))] if keys else []
        if _STEP.sub("", rest):
            return []
        path = tuple(
            int(index) if index else double or single or bare
            for double, single, index, bare in _STEP.findall(rest)
        )
        # `attributes.gen_ai.request.model` is nested in one log, and one key in another.
        as_one_key = [(rest[1:],)] if len(path) > 1 and "[" not in rest else []
        return [replace(choice, path=each) for each in (path, *as_one_key)]
    return []
