"""Keep Python's cycle collector from slowing a command down."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def rare_collections() -> Iterator[None]:
    """A log is millions of objects with no cycles, which the default would walk again and again.

    The caller's own setting is put back afterwards.
    """
    before = gc.get_threshold()
    gc.set_threshold(200_000, 50, 100)
    try:
        yield
    finally:
        gc.set_threshold(*before)
