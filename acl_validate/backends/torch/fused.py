"""Fused activations, as torch's own operators chained after a result."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

_ACTIVATIONS: dict[str, Callable[..., Any]] = {
    "none": lambda x: x,
    "relu": torch.relu,
    "relu6": functional.relu6,
    "sigmoid": torch.sigmoid,
    "tanh": torch.tanh,
    "gelu": functional.gelu,
    "abs": torch.abs,
    "square": torch.square,
    "sqrt": torch.sqrt,
    # The default threshold of 20 drops exp(-x), which float64 can still hold.
    "softplus": lambda x: functional.softplus(x, threshold=40),
    "hard_swish": functional.hardswish,
    "clamp": torch.clamp,
    "leaky_relu": functional.leaky_relu,
    "elu": functional.elu,
    "swish": lambda x, beta: functional.silu(x) if beta == 1 else x * torch.sigmoid(beta * x),
    "linear": lambda x, a, b: a * x + b,
    "scaled_tanh": lambda x, a, b: a * torch.tanh(b * x),
}


def activate(x: Tensor, activation: str, arguments: tuple[float, ...]) -> Tensor:
    # A float limit would turn an integer tensor into floats.
    return _ACTIVATIONS[activation](x, *(arguments if x.is_floating_point() else map(int, arguments)))
