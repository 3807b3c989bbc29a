"""The texts of a request that a template can be found in."""

import re
from typing import Any, NamedTuple

from cachelint.request.canonical import Message, Request
from cachelint.request.embedded_json import dump_json, split_json

_INDENTED_BLOCK = re.compile(r":[ \t\r]*\n\s*[ \t]\S|\n[ \t]+[-*] ")


class Prompt(NamedTuple):
    system: str
    earlier: tuple[str, ...]
    """User messages right before the last one, where some apps put their documents."""
    question: str
    """The last user message."""

    @classmethod
    def of(cls, request: Request) -> "Prompt":
        messages = request.messages
        index = request.question_index
        start = end = index or 0
        while start and messages[start - 1].role == "user":
            start -= 1
        return cls(
            "\n".join([each.text for each in messages if each.role == "system"]),
            tuple([each.text for each in messages[start:end]]),
            "" if index is None else messages[index].text,
        )

    def other_messages(self, request: Request, keep_earlier: bool) -> list[Any]:
        """Every message as a JSON value, without the texts that are compared elsewhere."""
        end = request.question_index
        start = (end or 0) - (0 if keep_earlier else len(self.earlier))
        # System messages are cut as one text, so their line counts keep the borders between them.
        systems = [at for at, each in enumerate(request.messages) if each.role == "system"]

        def text_of(at: int, message: Message) -> object:
            if message.role == "system":
                return at != systems[-1] and message.text.count("\n")
            return (end is not None and start <= at <= end) or message.text

        return [each.with_text(text_of(at, each)) for at, each in enumerate(request.messages)]


def folded(text: str) -> str:
    """With its white space and JSON in one spelling, though that can lose meaning.

    Workload ids and version 1 templates are hashes of this form, so it must never change.
    """
    if '"' not in text:
        return _fold_space(text)
    prose, values = split_json(text)
    pieces = [_fold_space(prose[0])]
    for value, after in zip(values, prose[1:], strict=True):
        pieces += dump_json(_fold_strings(value)), _fold_space(after)
    return " ".join(filter(None, pieces))


def _fold_strings(value: Any) -> Any:
    if isinstance(value, str):
        return _fold_space(value)
    if isinstance(value, dict):
        return {key: _fold_strings(member) for key, member in value.items()}
    if isinstance(value, list):
        return [_fold_strings(item) for item in value]
    return value


def _fold_space(text: str) -> str:
    if "\n" not in text or not _INDENTED_BLOCK.search(text):
        return " ".join(text.split())
    pieces: list[str] = []
    previous_indent = ""
    for line in text.split("\n"):
        if words := line.split():
            indent = line[: len(line) - len(line.lstrip(" \t"))]
            pieces += f"\n{indent}" if indent or previous_indent else " ", " ".join(words)
            previous_indent = indent
    return "".join(pieces).removeprefix(" ")
