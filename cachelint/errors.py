"""Failures that the user can act on. The message names the cause and the next step."""


class CachelintError(Exception):
    exit_code = 2


class InputError(CachelintError):
    """Bad usage, bad input or an unreachable source."""


class NoEvidenceError(CachelintError):
    """The input was fine, but holds too little to say anything."""

    exit_code = 3


class OutOfCalls(NoEvidenceError):
    """An LLM was asked as often as the user allows."""


def first_line(error: BaseException) -> str:
    """The gist of a library's error, which often goes on with a query plan or a trace."""
    lines = str(error).strip().splitlines()
    return lines[0][:300].rstrip(". ") if lines else type(error).__name__
