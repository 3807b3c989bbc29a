"""Running a transformer quickly, in float32. The only module beside the models that loads torch."""

import os
import platform
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch

from cachelint.errors import InputError, first_line

os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")


class _OneDnnLinear(torch.nn.Module):  # type: ignore[misc]
    """The same product through oneDNN, which unlike MKL uses AVX-512 on AMD processors too."""

    def __init__(self, layer: Any) -> None:
        super().__init__()
        self.packed = layer.weight.detach().to_mkldnn()
        self.offset = None if layer.bias is None else layer.bias.detach().to_mkldnn()
        # Some architectures look at the weight's type.
        self.weight = layer.weight.detach()[:0].clone()

    def forward(self, values: Any) -> Any:
        return torch.nn.functional.linear(values.to_mkldnn(), self.packed, self.offset).to_dense()


def prepare(model: Any) -> Any:
    model = model.float().eval()
    if torch.cuda.is_available():
        return model.to("cuda")
    if platform.machine() in ("x86_64", "AMD64") and torch.backends.mkldnn.is_available():
        for parent in list(model.modules()):
            for name, child in parent.named_children():
                if type(child) is torch.nn.Linear:
                    setattr(parent, name, _OneDnnLinear(child))
    return model


def batches(lengths: Sequence[int], cpu_tokens: int) -> Iterator[list[int]]:
    """Positions in `lengths`, longest first, in batches that stay in the processor's cache."""
    budget = 16_384 if torch.cuda.is_available() else cpu_tokens
    order = sorted(range(len(lengths)), key=lambda position: -lengths[position])
    start = 0
    while start < len(order):
        size = max(1, budget // max(1, lengths[order[start]]))
        yield order[start : start + size]
        start += size


@contextmanager
def loading(name: str) -> Iterator[None]:
    from transformers.utils import logging

    logging.disable_progress_bar()
    try:
        yield
    except Exception as error:  # Each file of a model has a reader with errors of its own.
        raise InputError(
            f"Cannot load the model {name}: {first_line(error)}. "
            "Check that it is a complete sentence-transformers model."
        ) from error
