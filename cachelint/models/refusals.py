"""An endpoint's refusal of one input, and its reason without the input in it."""

import re
from typing import Any

from cachelint.errors import InputError
from cachelint.text.personal_data import Masker

_LONGEST_REASON = 200
_WORD = re.compile(r"\w+")
_OPENS_A_QUOTE = re.compile(r"""[:='"`“‘«\[({]\W*$""")


class Refused(InputError):
    """It costs one item if the endpoint takes other inputs, and else ends the run."""

    def __init__(self, message: str, reason: str) -> None:
        super().__init__(message)
        self.reason = reason

    @property
    def kind(self) -> str:
        """Equal for reasons that differ only in a figure, such as the input's length."""
        return re.sub(r"\d+", "", self.reason)


def server_reason(body: Any, private: list[str], keys: list[str]) -> str:
    """What an error's body says, up to where it starts to quote what was sent."""
    message = " ".join(_message(body).split())
    for key in filter(None, keys):
        message = message.replace(key, "***")
    message = Masker().mask("".join(filter(str.isprintable, message[:2_000])))
    end = min(_start_of_quote(message, " ".join(private)), _LONGEST_REASON)
    return message.rstrip(". ") if end >= len(message) else f"{message[:end]}..."


def _message(body: Any) -> str:
    """OpenAI's `error.message`, Ollama's `error`, FastAPI's `detail[].msg`, or plain text."""
    if isinstance(body, list) and body:
        return _message(body[0])
    if isinstance(body, dict):
        names = ("error", "message", "detail", "msg", "code")
        return next(filter(None, (_message(body.get(name)) for name in names)), "")
    is_prose = isinstance(body, str) and not body.lstrip().startswith("<")
    return body if is_prose else ""


def _start_of_quote(message: str, sent: str) -> int:
    """A long prompt shares everyday words with any message, so one of those is no quote."""
    sent_words = f" {' '.join(_WORD.findall(sent.casefold()))} "
    words = list(_WORD.finditer(message))
    for at, word in enumerate(words):
        if not word[0].isascii() and word[0][:3].casefold() in sent_words:
            return word.start()
        if message[: word.start()].endswith("\\"):  # An escape, as in an echo of the JSON.
            return word.start()
        if f" {word[0].casefold()} " not in sent_words:
            continue
        before = message[: word.start()]
        opens_a_sentence = not before or before.endswith(". ")
        is_everyday = word[0].isalpha() and (word[0].islower() or opens_a_sentence)
        phrase = " ".join(each[0] for each in words[at : at + 3]).casefold()
        starts_a_phrase = at + 1 < len(words) and f" {phrase} " in sent_words
        if not is_everyday or starts_a_phrase or _OPENS_A_QUOTE.search(before):
            return word.start()
    return len(message)
