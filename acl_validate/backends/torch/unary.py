"""Functions of one tensor."""

import math
from collections.abc import Callable
from typing import Any

import torch
from torch.nn import functional

from acl_validate.backends.torch.adapter import CODES, NUMBERS, array, declare, quantized, tensor
from acl_validate.backends.torch.fused import activate
from acl_validate.core.dtypes import FLOATS, SIGNED, Array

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
    @declare(op, dtypes=dtypes, strided=True, **options)
    def kernel(x: Array) -> Array:
        return array(function(tensor(x)))


for _op, (_function, _dtypes) in _PLAIN.items():
    _define(_op, _function, _dtypes)
_define("sign", torch.sign, NUMBERS, nan="ignore")  # it is (x > 0) - (x < 0)


@declare("clamp", dtypes=NUMBERS, strided=True)
def clamp(x: Array, low: float, high: float) -> Array:
    given = tensor(x)
    if given.is_floating_point():
        return array(torch.clamp(given, low, high))
    ends = torch.iinfo(given.dtype)
    limits = (end if math.isinf(limit) else int(limit) for limit, end in ((low, ends.min), (high, ends.max)))
    return array(torch.clamp(given, *limits))


@declare("leaky_relu", dtypes=FLOATS, strided=True)
def leaky_relu(x: Array, slope: float) -> Array:
    return array(functional.leaky_relu(tensor(x), slope))


@declare("elu", dtypes=FLOATS, strided=True)
def elu(x: Array, alpha: float) -> Array:
    return array(functional.elu(tensor(x), alpha))


@declare("gelu", dtypes=FLOATS, strided=True)
def gelu(x: Array, approximate: str) -> Array:
    return array(functional.gelu(tensor(x), approximate=approximate))


# torch's quantised tanh, gelu, hard sigmoid and clamps set their own output scale, and cannot take a case's.


@declare("hard_swish", dtypes=CODES)
def quantized_hard_swish(x: Array, x_scale: float, x_zero_point: int, out_scale: float, out_zero_point: int) -> Array:
    return array(torch.ops.quantized.hardswish(quantized(x, x_scale, x_zero_point), out_scale, out_zero_point))


@declare("sigmoid", dtypes=CODES)
def quantized_sigmoid(x: Array, x_scale: float, x_zero_point: int, out_scale: float, out_zero_point: int) -> Array:
    return array(torch.ops.quantized.sigmoid(quantized(x, x_scale, x_zero_point), out_scale, out_zero_point))


@declare("elu", dtypes=CODES)
def quantized_elu(
    x: Array, alpha: float, x_scale: float, x_zero_point: int, out_scale: float, out_zero_point: int
) -> Array:
    return array(torch.ops.quantized.elu(quantized(x, x_scale, x_zero_point), out_scale, out_zero_point, alpha))


@declare("leaky_relu", dtypes=CODES)
def quantized_leaky_relu(
    x: Array, slope: float, x_scale: float, x_zero_point: int, out_scale: float, out_zero_point: int
) -> Array:
    given = quantized(x, x_scale, x_zero_point)
    return array(torch.ops.quantized.leaky_relu(given, slope, False, out_scale, out_zero_point))
