"""A request and an answer, free of any provider's spelling."""

from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

from xxhash import xxh3_64_intdigest, xxh3_128_hexdigest

from cachelint.request.embedded_json import json_bytes
from cachelint.request.failures import reads_as_a_failure
from cachelint.request.text import normalise
from cachelint.request.tool_calls import ToolCall

# System prompts repeat on every request: normalise each once, and keep one copy.
_normalise_repeated = lru_cache(maxsize=1024)(lambda text: (normalise(text), text))


def digest(value: Any) -> str:
    """A 128-bit name for any JSON value. It is the same in every run."""
    return xxh3_128_hexdigest(json_bytes(value))


def key_of(value: Any) -> int:
    """Like `digest`, in the 64 bits that a frame's column holds."""
    return xxh3_64_intdigest(json_bytes(value))


@dataclass(slots=True)
class Message:
    role: str
    sent_text: str
    media: tuple[str, ...] = ()
    """Digests of images, audio and files, each with its place in the message."""
    tool_traffic: tuple[str, ...] = ()
    """Tool calls and tool results, with their ids renumbered."""
    extra: str = ""
    """Any other field, such as `name`."""
    parts: tuple[tuple[str, bool], ...] = field(default=(), compare=False)
    """Each text as it was sent, and whether it is a tool's result. Empty for plain content."""
    is_hollow: bool = field(default=False, compare=False)
    """It has JSON with nothing in it where a text or an attachment should be."""
    _text: str | None = field(default=None, repr=False, compare=False)

    @property
    def text(self) -> str:
        """The normalised text. Counting does without it, so it is made on demand."""
        if self._text is None:
            if self.role == "system":
                self._text, self.sent_text = _normalise_repeated(self.sent_text)
            else:
                self._text = normalise(self.sent_text)
        return self._text

    def with_text(self, text: Any) -> tuple[Any, ...]:
        """The whole message as a JSON value, with `text` in the place of its own."""
        return self.role, text, self.media, self.tool_traffic, self.extra


@dataclass(slots=True)
class Request:
    messages: tuple[Message, ...]
    settings: dict[str, Any]
    """Every field beside the messages that is neither harmless nor at its default."""
    partial: bool = False
    """The logger cut some of it. A visible difference still counts, but sameness cannot."""
    is_plain_text: bool = field(default=False, compare=False)
    """It was logged with no JSON around it, whose end would show that it is whole."""

    @property
    def key(self) -> int:
        """Equal for two requests exactly when nothing that can shape the answer differs."""
        return key_of([[each.with_text(each.text) for each in self.messages], self.settings])

    @property
    def sent_key(self) -> int:
        """Like `key`, but on each text as it was typed. Triage counts these."""
        return key_of([[each.with_text(each.sent_text) for each in self.messages], self.settings])

    @property
    def has_stored_prompt(self) -> bool:
        """It names a prompt that the provider keeps, whose text and tools no log shows."""
        is_named = any(
            each.role == "system" and each.sent_text.startswith('{"id":') for each in self.messages
        )
        return is_named or ":prompt/" in str(self.settings.get("model"))

    @property
    def system_text(self) -> str:
        return " ".join(message.text for message in self.messages if message.role == "system")

    @property
    def question_index(self) -> int | None:
        """Where the last user message with any text is."""
        for index in reversed(range(len(self.messages))):
            if self.messages[index].role == "user" and self.messages[index].text:
                return index
        return None

    @property
    def question(self) -> str:
        index = self.question_index
        return "" if index is None else self.messages[index].text

    @property
    def prompt_text(self) -> str:
        """System and user text as sent, joined by a newline."""
        return "\n".join(
            message.sent_text for message in self.messages if message.role in ("system", "user")
        )

    @property
    def texts(self) -> tuple[str, ...]:
        """Of every message, tool calls and results included."""
        return tuple(text for each in self.messages for text in (each.text, *each.tool_traffic))

    @property
    def whole_text(self) -> str:
        return "\n".join(self.texts)


class Answer(NamedTuple):
    """What the user got, without its envelope of ids, times and token counts."""

    texts: tuple[str, ...]
    """One for each choice."""
    tool_calls: tuple[str, ...] = ()
    error: str = ""
    other_parts: tuple[str, ...] = ()
    """Digests of images, audio, and the work of the provider's own tools."""
    ending: str = ""
    """Why it ended, if that is not known to be normal. See `endings.py`."""
    output_tokens: int | None = None
    response_id: str | None = None
    input_tokens: int | None = None
    """The whole prompt, with what the provider read from or wrote to its prompt cache."""
    partial: bool = False
    """The logger cut it, so the log does not show whether it was sound."""

    @property
    def key(self) -> int:
        return key_of(self[:4])

    @property
    def text(self) -> str:
        return "\n".join(self.texts)

    @property
    def cut_off(self) -> bool:
        return bool(self.ending)

    @property
    def is_empty(self) -> bool:
        text = self.text.strip()
        if text.startswith("<think>"):  # Reasoning is no answer, whether or not it ends.
            text = text.partition("</think>")[2]
        return not (text or self.tool_calls or self.error or self.other_parts)

    @property
    def is_broken(self) -> bool:
        """Not fit to store, as far as the answer shows without its request."""
        return (
            bool(self.error or self.ending)
            or self.is_empty
            or reads_as_a_failure(self.text)
            or any(ToolCall.of(call).has_broken_arguments for call in self.tool_calls)
        )
