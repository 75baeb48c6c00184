"""Functions of one tensor."""

import math
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from acl_validate.backends.torch.arguments import quantized
from acl_validate.backends.torch.fused import activate
from acl_validate.backends.torch.table import CODES, NUMBERS, implements
from acl_validate.core.dtypes import FLOATS, SIGNED

_PLAIN: dict[str, tuple[Callable[[Any], Any], tuple[str, ...]]] = {
    "relu": (torch.relu, FLOATS + SIGNED),
    "relu6": (functional.relu6, NUMBERS),
    "abs": (torch.abs, FLOATS + SIGNED),
    "neg": (torch.neg, FLOATS + SIGNED),
    "square": (torch.square, NUMBERS),
    "hard_sigmoid": (functional.hardsigmoid, FLOATS),
    "hard_swish": (functional.hardswish, FLOATS),
    "swish": (functional.silu, FLOATS),
    "softplus": (lambda x: activate(x, "softplus", ()), FLOATS),
    **{op: (getattr(torch, op), FLOATS) for op in ("sigmoid", "tanh", "sqrt", "rsqrt", "reciprocal", "exp", "log")},
    **{op: (getattr(torch, op), FLOATS) for op in ("erf", "sin", "cos", "floor", "ceil", "round")},
}


def _define(op: str, function: Callable[[Any], Any], dtypes: tuple[str, ...], **options: Any) -> None:
    @implements(op, dtypes=dtypes, strided=True, **options)
    def kernel(x: Tensor) -> Tensor:
        return function(x)


for _op, (_function, _dtypes) in _PLAIN.items():
    _define(_op, _function, _dtypes)
_define("sign", torch.sign, NUMBERS, nan="ignore")  # it is (x > 0) - (x < 0)


@implements("clamp", dtypes=NUMBERS, strided=True)
def clamp(x: Tensor, low: float, high: float) -> Tensor:
    if x.is_floating_point():
        return torch.clamp(x, low, high)
    ends = torch.iinfo(x.dtype)
    limits = (end if math.isinf(limit) else int(limit) for limit, end in ((low, ends.min), (high, ends.max)))
    return torch.clamp(x, *limits)


@implements("leaky_relu", dtypes=FLOATS, strided=True)
def leaky_relu(x: Tensor, slope: float) -> Tensor:
    return functional.leaky_relu(x, slope)


@implements("elu", dtypes=FLOATS, strided=True)
def elu(x: Tensor, alpha: float) -> Tensor:
    return functional.elu(x, alpha)


@implements("gelu", dtypes=FLOATS, strided=True)
def gelu(x: Tensor, approximate: str) -> Tensor:
    return functional.gelu(x, approximate=approximate)


# torch's quantised tanh, gelu, hard sigmoid and clamps set their own output scale, and cannot take a case's.


@implements("hard_swish", dtypes=CODES)
def quantized_hard_swish(x: Tensor, x_scale: float, x_zero_point: int, out_scale: float, out_zero_point: int) -> Tensor:
    return torch.ops.quantized.hardswish(quantized(x, x_scale, x_zero_point), out_scale, out_zero_point)


@implements("sigmoid", dtypes=CODES)
def quantized_sigmoid(x: Tensor, x_scale: float, x_zero_point: int, out_scale: float, out_zero_point: int) -> Tensor:
    return torch.ops.quantized.sigmoid(quantized(x, x_scale, x_zero_point), out_scale, out_zero_point)


@implements("elu", dtypes=CODES)
def quantized_elu(
    x: Tensor, alpha: float, x_scale: float, x_zero_point: int, out_scale: float, out_zero_point: int
) -> Tensor:
    return torch.ops.quantized.elu(quantized(x, x_scale, x_zero_point), out_scale, out_zero_point, alpha)


@implements("leaky_relu", dtypes=CODES)
def quantized_leaky_relu(
    x: Tensor, slope: float, x_scale: float, x_zero_point: int, out_scale: float, out_zero_point: int
) -> Tensor:
    given = quantized(x, x_scale, x_zero_point)
    return torch.ops.quantized.leaky_relu(given, slope, False, out_scale, out_zero_point)
