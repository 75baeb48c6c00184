"""The steps of a gated activation, alone or inside an expert."""

import math

import numpy as np

from acl_validate.core.dtypes import Array
from acl_validate.reference.arithmetic.activations import activate, sigmoid


def gate_and_up(gate: Array, up: Array | None, split: str) -> tuple[Array, Array]:
    if up is not None:
        return gate, up
    if split == "interleaved":
        return gate[..., 0::2], gate[..., 1::2]
    first, second = np.split(gate, 2, axis=-1)
    return (first, second) if split == "gate_first" else (second, first)


def limited(gate: Array, up: Array, limit: float) -> tuple[Array, Array]:
    return (np.minimum(gate, limit), np.clip(up, -limit, limit)) if limit else (gate, up)


def opened(gate: Array, activation: str, alpha: float = 1.0, nan: str = "propagate") -> Array:
    """The gate's activation: silu, gelu, gelu_tanh or relu."""
    if activation == "silu":
        return gate * sigmoid(alpha * gate)
    if activation == "gelu_tanh":  # (1 + tanh(z)) / 2 is sigmoid(2 z), which does not cancel
        return gate * sigmoid(2 * math.sqrt(2 / math.pi) * (gate + 0.044715 * gate**3))
    return activate(gate, activation, (), nan)
