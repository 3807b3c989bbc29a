"""The two number formats that a model runs in."""

from enum import StrEnum
from functools import cache
from pathlib import Path


class NumberFormat(StrEnum):
    """The values are torch's names for them."""

    FLOAT32 = "float32"
    BFLOAT16 = "bfloat16"


@cache
def fastest_number_format() -> NumberFormat:
    """Without instructions of its own, bfloat16 is slower than float32.

    torch could tell, but a run that finds its vectors in the store never imports it.
    """
    processor = Path("/proc/cpuinfo")
    has_bfloat16 = processor.is_file() and "avx512_bf16" in processor.read_text()
    return NumberFormat.BFLOAT16 if has_bfloat16 else NumberFormat.FLOAT32


def key_in(number_format: NumberFormat, key: bytes) -> bytes:
    """An estimate's key in the store names its number format, so it is never taken for float32."""
    return key if number_format is NumberFormat.FLOAT32 else key + number_format.encode()
