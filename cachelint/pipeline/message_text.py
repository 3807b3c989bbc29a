"""How a real cache strings messages together into the text that it embeds."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from string import Template

from cachelint.common.declared_values import Count
from cachelint.request.canonical import Message, Request


@dataclass(frozen=True)
class MessageText:
    """The `[messages]` table of a policy file."""

    roles: tuple[str, ...] = ()
    """All, if empty."""
    last: Count = 0
    """How many of the latest messages are used. All, if 0."""
    most: Count = 0
    """A request with more messages is not cached."""
    format: str = "$text"
    format_by_role: Mapping[str, str] = field(default_factory=dict)
    between: str = "\n"
    between_parts: str = "\n"
    before: str = ""
    after: str = ""
    lowercase: bool = False
    """And trimmed."""
    tool_results: bool = False
    skip_empty: bool = False
    """A message with no text gets no line, and a request with none is not cached."""

    def of(self, request: Request) -> str | None:
        if 0 < self.most < len(request.messages):
            return None
        chosen = [each for each in request.messages if not self.roles or each.role in self.roles]
        if self.skip_empty:
            chosen = [each for each in chosen if self._text(each)]
            if not chosen:
                return None
        if self.last:
            chosen = chosen[-self.last :]
        return self.before + self.between.join(map(self._line, chosen)) + self.after

    def _text(self, message: Message) -> str:
        parts = [text for text, is_result in message.parts if self.tool_results or not is_result]
        return self.between_parts.join(parts) if message.parts else message.sent_text

    def _line(self, message: Message) -> str:
        text = self._text(message)
        text = text.strip().lower() if self.lowercase else text
        pattern = self.format_by_role.get(message.role, self.format)
        return Template(pattern).safe_substitute(
            role=message.role, text=text, json=json.dumps(text)
        )
