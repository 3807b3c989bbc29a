"""How long work reports on itself, without knowing who is watching."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

Advance = Callable[[int], None]
Progress = Callable[[str, int | None], AbstractContextManager[Advance]]
"""Given what is being done and how much of it there is, gives a way to report steps."""


@contextmanager
def silent(description: str, total: int | None) -> Iterator[Advance]:
    yield lambda steps: None
