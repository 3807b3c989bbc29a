"""What an `Embedder` needs of the code that runs its model."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from cachelint.models.number_format import NumberFormat

Vectors = NDArray[np.float32]
Tokens = NDArray[np.int64]


class Tokenised(NamedTuple):
    text: str
    tokens: Tokens


class Encoder(Protocol):
    window: int | None
    """The most tokens that it reads of a text. A static model has no such limit."""

    def tokens(self, texts: list[str]) -> list[Tokens]: ...

    def vectors(self, texts: Sequence[Tokenised], number_format: NumberFormat) -> Vectors:
        """Unit vectors, one row a text."""
