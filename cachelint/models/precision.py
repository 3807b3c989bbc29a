"""The two number formats that a model runs in."""

from enum import StrEnum
from functools import cache
from pathlib import Path


class Precision(StrEnum):
    """The values are torch's names for them."""

    FLOAT32 = "float32"
    BFLOAT16 = "bfloat16"


@cache
def fastest_precision() -> Precision:
    """Without instructions of its own, bfloat16 is slower than float32.

    torch could tell, but a run that finds its vectors in the store never imports it.
    """
    processor = Path("/proc/cpuinfo")
    has_bfloat16 = processor.is_file() and "avx512_bf16" in processor.read_text()
    return Precision.BFLOAT16 if has_bfloat16 else Precision.FLOAT32


def key_in(precision: Precision, key: bytes) -> bytes:
    """An estimate's key in the store names its precision, so it is never taken for float32."""
    return key if precision is Precision.FLOAT32 else key + precision.encode()
