"""Failures that the user can act on. The message names the cause and the next step."""

import re

# `user:password@host`, with or without a scheme. A path made of a URL has lost one slash.
_PASSWORD = re.compile(
    r"""(?<![^\s'"(=])((?:[\w+.-]{1,30}:/{1,2})?+[^\s:/'"(=]{0,200}+):(?![\\/]\w+[\\/])\S{1,500}@"""
)
_IN_QUERY = re.compile(
    r"""([?&][\w-]{0,30}(?:password|pwd|secret|token|key|sig|signature)=)[^\s&'"]+""", re.IGNORECASE
)


def without_credentials(message: str) -> str:
    """Messages name what the user typed, and a URL may have been typed in any place."""
    return _IN_QUERY.sub(r"\1***", _PASSWORD.sub(r"\1:***@", message))


class CachelintError(Exception):
    exit_code = 2

    def __init__(self, message: str = "") -> None:
        super().__init__(without_credentials(message))


class InputError(CachelintError):
    """Bad usage, bad input or an unreachable source."""


class NoEvidenceError(CachelintError):
    """The input was fine, but holds too little to say anything."""

    exit_code = 3


class OutOfCalls(NoEvidenceError):
    """An LLM was asked as often as the user allows."""


def first_line(error: BaseException) -> str:
    """The gist of a library's error, which often goes on with a query plan or a trace."""
    lines = without_credentials(str(error)).strip().splitlines()
    return lines[0][:300].rstrip(". ") if lines else type(error).__name__
