"""The fingerprint of a payload: layer two of the fix."""

from collections.abc import Sequence

from fnv_c import fnv1a_64

# Normalising treats this as white space, so no slot contains it.
_BETWEEN_SLOTS = "\x1f"


def fingerprint(payload: Sequence[str]) -> int:
    """64-bit FNV-1a of the normalised slots of a payload, in order, as UTF-8."""
    return int(fnv1a_64(_BETWEEN_SLOTS.join(payload).encode()))
