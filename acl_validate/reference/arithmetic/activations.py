"""The activations, as functions of float64 values and their `activation_args`."""

import math
from collections.abc import Callable

import numpy as np

from acl_validate.core.dtypes import Array


def each(function: Callable[[float], float], x: Array) -> Array:
    """Apply one of the C library's functions that NumPy lacks."""
    return np.fromiter(map(function, np.ravel(x).tolist()), np.float64, np.size(x)).reshape(np.shape(x))


def sigmoid(x: Array) -> Array:
    return np.exp(np.minimum(x, 0)) / (1 + np.exp(-np.abs(x)))


_FORMULAS: dict[str, Callable[..., Array]] = {
    "none": lambda x: x,
    "sigmoid": sigmoid,
    "tanh": np.tanh,
    "gelu": lambda x: x * (each(math.erfc, -x * math.sqrt(0.5)) / 2),
    "abs": np.abs,
    "square": np.square,
    "sqrt": np.sqrt,
    "softplus": lambda x: np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x))),
    "hard_swish": lambda x: x * (np.clip(x + 3, 0, 6) / 6),
    "leaky_relu": lambda x, slope: np.where(x < 0, slope * x, x),
    "elu": lambda x, alpha: np.where(x < 0, alpha * np.expm1(x), x),
    "swish": lambda x, beta: x * sigmoid(beta * x),
    "linear": lambda x, a, b: a * x + b,
    "scaled_tanh": lambda x, a, b: a * np.tanh(b * x),
}


def activate(x: Array, activation: str, activation_args: tuple[float, ...], nan: str = "propagate") -> Array:
    """Apply an activation. Under `nan="ignore"` the clamping ones turn NaN into their lower limit."""
    if activation in _FORMULAS:
        return _FORMULAS[activation](x, *activation_args)
    limits = {"relu": (0,), "relu6": (0, 6), "clamp": activation_args}[activation]
    for limit, function in zip(limits, (np.maximum, np.minimum) if nan == "propagate" else (np.fmax, np.fmin)):
        if x.dtype.kind == "f":
            x = function(x, limit)
        elif math.isfinite(limit):
            x = function(x, int(limit))
    return x


def gelu(x: Array, approximate: str) -> Array:
    if approximate == "none":
        return activate(x, "gelu", ())
    # (1 + tanh(z)) / 2 is sigmoid(2 z), which does not cancel.
    return x * sigmoid(math.sqrt(8 / math.pi) * (x + 0.044715 * x * x * x))
