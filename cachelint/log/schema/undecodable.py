"""Decoding that keeps different bytes different. Two requests must never become one by it."""

import codecs

KEEP_BYTES_APART = "cachelint-keep-bytes-apart"
"""For `errors=`. Each byte that cannot be decoded becomes a private-use character of its own."""
_FIRST_CHARACTER = 0x10FE00


def _as_private_characters(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    undecodable = error.object[error.start : error.end]
    return "".join(chr(_FIRST_CHARACTER + byte) for byte in undecodable), error.end


codecs.register_error(KEEP_BYTES_APART, _as_private_characters)
