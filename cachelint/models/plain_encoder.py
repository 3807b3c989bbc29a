"""BERT and MPNet in torch alone. The texts of a batch lie end to end, so nothing is padded."""

import math
from collections.abc import Callable, Sequence
from functools import cache
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
import torch
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch.nn import functional

from cachelint.models.encoder import Tokenised, Tokens, Vectors
from cachelint.models.inference import DEVICE, linear
from cachelint.models.number_format import NumberFormat
from cachelint.models.plain_layout import PlainLayout

Tensor = Any
Step = Callable[[Tensor], Tensor]

# The names of a layer's query, key and value products, of the one that mixes the heads,
# and of the normalisation after it.
_ATTENTION_NAMES = {
    "bert": ("self.query", "self.key", "self.value", "output.dense", "output.LayerNorm"),
    "mpnet": ("attn.q", "attn.k", "attn.v", "attn.o", "LayerNorm"),
}
_MPNET_PADDING_TOKEN = 1
_MPNET_BUCKETS_EACH_WAY = 16
_MPNET_FARTHEST = 128
# oneDNN compiles a routine for each number of rows that it meets.
_ROWS_MULTIPLE = 16


class _Layer(NamedTuple):
    query_key_value: Step
    mix_heads: Step
    normalise_attention: Step
    widen: Step
    narrow: Step
    normalise_output: Step


class _Group(NamedTuple):
    """Neighbouring texts with the same number of tokens."""

    rows: slice
    length: int


class PlainEncoder:
    def __init__(self, layout: PlainLayout) -> None:
        self.window: int | None = layout.window
        self._layout = layout
        self._tokenizer = Tokenizer.from_file(str(layout.folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(layout.window)
        self._weights = load_file(layout.folder / "model.safetensors", DEVICE)
        self._is_mpnet = layout.config["model_type"] == "mpnet"
        self._distance_bias = self._mpnet_distance_bias() if self._is_mpnet else None
        self._layers = cache(self._layers_in)

    def tokens(self, texts: list[str]) -> list[Tokens]:
        return [np.array(each.ids, np.int64) for each in self._tokenizer.encode_batch_fast(texts)]

    def vectors(self, texts: Sequence[Tokenised], number_format: NumberFormat) -> Vectors:
        groups = _groups([len(each.tokens) for each in texts])
        with torch.inference_mode():
            # Only the layers' products are in `number_format`, which keeps the error small.
            states = self._first_states([each.tokens for each in texts])
            for layer in self._layers(number_format):
                attended = self._attend(layer.query_key_value(states), groups)
                states = layer.normalise_attention(states.add_(layer.mix_heads(attended)))
                change = layer.narrow(functional.gelu(layer.widen(states)))
                states = layer.normalise_output(states.add_(change))
            pooled = torch.cat([self._pool(states, group) for group in groups])
            return np.asarray(functional.normalize(pooled).cpu().numpy())

    def _first_states(self, texts: list[Tokens]) -> Tensor:
        def look_up(table: str, numbers: list[Tokens]) -> Tensor:
            rows = torch.from_numpy(np.concatenate(numbers))
            return self._weights[f"embeddings.{table}_embeddings.weight"][rows].float()

        states = look_up("word", texts)
        if not self._is_mpnet:
            states += self._weights["embeddings.token_type_embeddings.weight"][0]
        states += look_up("position", [self._positions(tokens) for tokens in texts])
        states = self._normalisation("embeddings.LayerNorm")(states)
        return functional.pad(states, (0, 0, 0, -len(states) % _ROWS_MULTIPLE))

    def _positions(self, tokens: Tokens) -> Tokens:
        if not self._is_mpnet:
            return np.arange(len(tokens))
        counted = tokens != _MPNET_PADDING_TOKEN
        return np.asarray(counted.cumsum() * counted + _MPNET_PADDING_TOKEN)

    def _attend(self, query_key_value: Tensor, groups: list[_Group]) -> Tensor:
        heads = self._layout.config["num_attention_heads"]
        width = self._layout.config["hidden_size"]
        attended = query_key_value.new_zeros(len(query_key_value), width)
        for rows, length in groups:
            by_head = query_key_value[rows].float().view(-1, length, 3, heads, width // heads)
            query, key, value = by_head.permute(2, 0, 3, 1, 4)
            bias = None
            if self._distance_bias is not None:
                bias = self._distance_bias[:, :, :length, :length]
            mixed = functional.scaled_dot_product_attention(query, key, value, bias)
            attended[rows] = mixed.transpose(1, 2).reshape(-1, width)
        return attended

    def _pool(self, states: Tensor, group: _Group) -> Tensor:
        by_text = states[group.rows].unflatten(0, (-1, group.length))
        return by_text.mean(dim=1) if self._layout.pools_by_mean else by_text[:, 0]

    def _mpnet_distance_bias(self) -> Tensor:
        """What each head adds for the distance between two tokens. Far ones share a bucket."""
        positions = torch.arange(self._layout.window)
        offset = positions[None, :] - positions[:, None]
        distance, near = offset.abs(), _MPNET_BUCKETS_EACH_WAY // 2
        growth = torch.log(distance.clamp(min=1) / near) / math.log(_MPNET_FARTHEST / near)
        far_bucket = (near + (growth * near).long()).clamp(max=_MPNET_BUCKETS_EACH_WAY - 1)
        bucket = torch.where(distance < near, distance, far_bucket)
        bucket += (offset > 0) * _MPNET_BUCKETS_EACH_WAY
        by_head = self._weights["encoder.relative_attention_bias.weight"][bucket].permute(2, 0, 1)
        return by_head[None].float().contiguous()

    def _layers_in(self, number_format: NumberFormat) -> list[_Layer]:
        count = self._layout.config["num_hidden_layers"]
        return [self._layer(f"encoder.layer.{number}", number_format) for number in range(count)]

    def _layer(self, prefix: str, number_format: NumberFormat) -> _Layer:
        def product(*names: str) -> Step:
            weight = torch.cat([self._weights[f"{prefix}.{name}.weight"] for name in names])
            bias = torch.cat([self._weights[f"{prefix}.{name}.bias"] for name in names])
            return linear(weight, bias, number_format)

        names = _ATTENTION_NAMES[self._layout.config["model_type"]]
        query, key, value, mix_heads, normalise = (f"attention.{name}" for name in names)
        return _Layer(
            query_key_value=product(query, key, value),
            mix_heads=product(mix_heads),
            normalise_attention=self._normalisation(f"{prefix}.{normalise}"),
            widen=product("intermediate.dense"),
            narrow=product("output.dense"),
            normalise_output=self._normalisation(f"{prefix}.output.LayerNorm"),
        )

    def _normalisation(self, name: str) -> Step:
        weight, bias = (self._weights[f"{name}.{part}"].float() for part in ("weight", "bias"))
        epsilon = self._layout.config["layer_norm_eps"]
        return lambda states: functional.layer_norm(states, weight.shape, weight, bias, epsilon)


def _groups(lengths: list[int]) -> list[_Group]:
    groups, start = [], 0
    for length, alike in groupby(lengths):
        end = start + sum(alike)
        groups.append(_Group(slice(start, end), length))
        start = end
    return groups
