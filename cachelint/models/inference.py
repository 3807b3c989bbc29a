"""Running a transformer quickly. Importing this loads torch."""

import os
import platform
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch

from cachelint.errors import InputError, first_line
from cachelint.models.number_format import NumberFormat

os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
# oneDNN and torch each keep a compiled routine for up to 1,024 shapes of batch, which takes
# hundreds of megabytes. Batches come in order of length, so the latest few are enough.
os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "64")
os.environ.setdefault("LRU_CACHE_CAPACITY", "64")

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
_GPU_TOKENS_PER_BATCH = 16_384
_HAS_ONEDNN = (
    DEVICE == "cpu"
    and platform.machine() in ("x86_64", "AMD64")
    and torch.backends.mkldnn.is_available()
)


class _Linear(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, layer: Any, number_format: NumberFormat) -> None:
        super().__init__()
        bias = torch.zeros(layer.out_features) if layer.bias is None else layer.bias
        self.forward = linear(layer.weight.detach(), bias.detach(), number_format)
        # Some architectures look at the weight's type.
        self.weight = layer.weight.detach()[:0].clone()


def linear(weight: Any, bias: Any, number_format: NumberFormat) -> Callable[[Any], Any]:
    """A layer's matrix product, in that number format."""
    number_type = getattr(torch, number_format)
    weight, bias = weight.to(number_type), bias.to(number_type)
    product = torch.nn.functional.linear
    if number_format is NumberFormat.FLOAT32 and _HAS_ONEDNN:
        # Left alone, torch would use MKL, which shuns AVX-512 on AMD processors.
        weight, bias = weight.to_mkldnn(), bias.to_mkldnn()
        return lambda values: product(values.to_mkldnn(), weight, bias).to_dense()
    return lambda values: product(values.to(number_type), weight, bias)


def prepare(model: Any, number_format: NumberFormat) -> Any:
    """For a model of the transformers library."""
    model = model.eval().to(DEVICE, getattr(torch, number_format))
    if number_format is NumberFormat.FLOAT32 and _HAS_ONEDNN:
        for parent in list(model.modules()):
            for name, child in parent.named_children():
                if type(child) is torch.nn.Linear:
                    setattr(parent, name, _Linear(child, number_format))
    return model


def batches(lengths: Sequence[int], cpu_tokens: int) -> Iterator[list[int]]:
    """Positions in `lengths`, longest first, in batches that stay in the processor's cache."""
    budget = cpu_tokens if DEVICE == "cpu" else _GPU_TOKENS_PER_BATCH
    order = sorted(range(len(lengths)), key=lambda position: -lengths[position])
    start = 0
    while start < len(order):
        size = max(1, budget // max(1, lengths[order[start]]))
        yield order[start : start + size]
        start += size


def silence_transformers() -> None:
    from transformers.utils import logging

    logging.disable_progress_bar()


@contextmanager
def loading(name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Each file of a model has a reader with errors of its own.
        raise InputError(
            f"Cannot load the model {name}: {first_line(error)}. "
            "Check that it is a complete sentence-transformers model."
        ) from error
