"""A table's columns as fields, in SQL. frame_fields.py does the same in Polars."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from cachelint.log.schema.fields import (
    BLANK_WORDS,
    FALSE_WORDS,
    NO_BODIES,
    NO_NAMES,
    TRUE_WORDS,
    UUID_7,
    Kind,
)
from cachelint.log.schema.mapping import Choice
from cachelint.log.schema.times import SLASH_DATE

Bind = Callable[[Any, str], str]

_PLAIN_DATE = (
    r"^(\d{4}[-/]\d\d[-/]\d\d|20\d{6}(T\d{4}|(\d{4}|\d{6}(\.\d+)?Z?)?$)"
    r"|\d\d?\.\d\d?\.\d{4}|\d\d?[ -][A-Za-z]{3}[ -]\d{4})"
)
_EPOCH = r"^\d{9,19}(\.\d+)?$"


class SqlFields:
    """Every name and value that comes from a user or a table is bound as a parameter."""

    def __init__(self, types: Mapping[str, str], bind: Bind, day_first: bool | None) -> None:
        self._types = types
        self._bind = bind
        self._day_first = day_first

    def value(self, choices: list[Choice], kind: Kind) -> str:
        """A missing text is '', and a missing flag, number or time is NULL."""
        *firsts, last = (self._chosen(choice, kind) for choice in choices)
        if not firsts:
            return last
        if kind in ("flag", "number", "time"):
            return f"coalesce({', '.join([*firsts, last])})"
        blanks = self._words(NO_BODIES if kind == "body" else ("",))
        return f"multiIf({''.join(f'{each} NOT IN {blanks}, {each}, ' for each in firsts)}{last})"

    def any_of(self, tests: list[list[Choice]]) -> str:
        flags = [f"ifNull({self.value(each, 'flag')}, false)" for each in tests]
        return f"({' OR '.join(flags) or 'false'})"

    def column_as_text(self, name: str) -> str:
        return self._chosen(Choice(name, name), "text")

    def text_of(self, choices: list[Choice], kind: Kind) -> str | None:
        """What a flag or a time is read from, unless its column has that type already."""
        for choice in choices:
            native = ("Bool",) if kind == "flag" else ("Date",)
            is_test = choice.values or (kind == "flag" and choice.pattern)
            if choice.column and not is_test and not self._found(choice)[1].startswith(native):
                return self._chosen(choice, "text")
        return None

    def unreadable(self, choices: list[Choice], kind: Kind) -> str | None:
        """Whether something else stands where a flag or a time should. `None` if nothing can."""
        if (text := self.text_of(choices, kind)) is None:
            return None
        if kind == "flag":
            return (
                f"(lower({text}) NOT IN {self._words((*TRUE_WORDS, *FALSE_WORDS, *BLANK_WORDS))})"
            )
        blanks = self._words((*BLANK_WORDS, "none"))
        return f"(isNull({self.value(choices, kind)}) AND lower({text}) NOT IN {blanks})"

    def _chosen(self, choice: Choice, kind: Kind) -> str:
        value, type_name = self._found(choice)
        if choice.pattern:
            pattern = self._bind(choice.pattern, "String")
            value, type_name = f"extract({_as_text(value, type_name)}, {pattern})", "String"
            if kind == "flag" and not choice.values:
                return f"if({value} != '', true, NULL)"
        if choice.values:
            word = f"lower(trimBoth({_as_text(value, type_name)}))"
            test = "NOT IN" if choice.negated else "IN"
            value = f"if({word} = '', NULL, toBool({word} {test} {self._words(choice.values)}))"
            type_name = "Bool"
        return self._cast(value, type_name, kind, choice)

    def _found(self, choice: Choice) -> tuple[str, str]:
        if not choice.column:
            return self._bind(choice.constant, "String"), "String"
        value = self._bind(choice.column, "Identifier")
        type_name = re.sub(r"^(LowCardinality\(|Nullable\()+", "", self._types[choice.column])
        if choice.keys_column:
            keys = self._bind(choice.keys_column, "Identifier")
            return f"{value}[indexOf({keys}, {self._bind(choice.path[0], 'String')})]", "String"
        for step in choice.path:
            key = str(step + 1) if isinstance(step, int) else self._bind(step, "String")
            if re.match(r"Map\((LowCardinality\()?String\)?, String\)", type_name):
                value = f"{value}[{key}]"
            else:
                value = f"JSONExtract({_decoded_once(_as_text(value, type_name))}, {key}, 'String')"
            type_name = "String"
        return value, type_name

    def _cast(self, value: str, type_name: str, kind: Kind, choice: Choice) -> str:
        body = _as_text(value, type_name)
        text = f"trimBoth(toValidUTF8({body}))"
        match kind:
            case "body":
                return body
            case "flag" if type_name.startswith("Bool"):
                return f"CAST({value}, 'Nullable(Bool)')"
            case "flag":
                true, false = self._words(TRUE_WORDS), self._words(FALSE_WORDS)
                return (
                    f"multiIf(lower({text}) IN {true}, true, lower({text}) IN {false}, false, NULL)"
                )
            case "time" if type_name.startswith("Date"):
                return f"toDateTime64({value}, 6, 'UTC')"
            case "time":
                return self._time(text)
            case "number":
                return f"toFloat64OrNull({text}) * {choice.scale!r}"
            case "locale":
                return f"replaceAll(lower({text}), '_', '-')"
            case "name":
                return f"if({text} IN {self._words(NO_NAMES)}, '', {text})"
            case _:
                return text

    def _time(self, text: str) -> str:
        """The server would guess at any text, so it is given only those that have one reading."""

        def matches(pattern: str) -> str:
            return f"match({text}, {self._bind(pattern, 'String')})"

        day_first = f"parseDateTime64BestEffortOrNull({text}, 6, 'UTC')"
        month_first = f"parseDateTime64BestEffortUSOrNull({text}, 6, 'UTC')"
        slash_date = {
            True: day_first,
            False: month_first,
            None: f"if({day_first} = {month_first} AND toDayOfMonth({day_first}) <= 12, "
            f"{day_first}, NULL)",
        }[self._day_first]
        number = f"toFloat64OrZero({text})"
        scale = f"multiIf({number} < 1e11, 1e6, {number} < 1e14, 1e3, {number} < 1e17, 1, 1e-3)"
        in_uuid = f"extract({text}, {self._bind(UUID_7, 'String')})"
        milliseconds = f"reinterpretAsInt64(reverse(unhex(replaceAll({in_uuid}, '-', ''))))"
        microseconds = f"toInt64(round({number} * {scale}))"
        return (
            f"multiIf({in_uuid} != '', fromUnixTimestamp64Micro({milliseconds} * 1000, 'UTC'), "
            f"{matches(_PLAIN_DATE)}, {day_first}, "
            f"{matches(SLASH_DATE)}, {slash_date}, "
            f"{matches(_EPOCH)}, fromUnixTimestamp64Micro({microseconds}, 'UTC'), "
            "NULL)"
        )

    def _words(self, words: tuple[str, ...]) -> str:
        return self._bind(list(words), "Array(String)")


def _as_text(value: str, type_name: str) -> str:
    if type_name.rstrip(")") == "String":
        # With no cast, a LowCardinality column is worked on once a value, and not once a row.
        return f"ifNull({value}, '')"
    is_nested = type_name.startswith(("JSON", "Map", "Tuple", "Array", "Nested"))
    return f"CAST(ifNull({'toJSONString' if is_nested else 'toString'}({value}), ''), 'String')"


def _decoded_once(text: str) -> str:
    """JSON that was encoded twice."""
    return f"arrayMap(x -> if(startsWith(x, '\"'), JSONExtractString(x), x), [{text}])[1]"
