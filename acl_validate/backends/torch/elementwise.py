"""Arithmetic on two operands."""

from typing import Any

import torch

from acl_validate.backends.torch.adapter import CODES, NUMBERS, array, declare, quantized, tensor
from acl_validate.backends.torch.fused import activate
from acl_validate.core.dtypes import Array


def _define(op: str) -> None:
    @declare(op, dtypes=NUMBERS, strided=True)
    def kernel(x: Array, y: Array, activation: str, activation_args: tuple[float, ...]) -> Array:
        return array(activate(getattr(torch, op)(tensor(x), tensor(y)), activation, activation_args))


@declare("div", dtypes=NUMBERS, strided=True)
def div(x: Array, y: Array, activation: str, activation_args: tuple[float, ...], division: str) -> Array:
    quotient = torch.div(tensor(x), tensor(y), rounding_mode=division if x.dtype.kind in "iu" else None)
    return array(activate(quotient, activation, activation_args))


@declare("mul", dtypes=["uint16", "uint32", "uint64"], strided=True)
def wide_unsigned_mul(x: Array, y: Array) -> Array:
    """The only arithmetic that torch has in these types."""
    return array(tensor(x) * tensor(y))


def _define_quantized(op: str) -> None:
    only = {"activation": ["none", "relu"]}

    @declare(op, dtypes=CODES, only=only, strided=True)
    def kernel(
        x: Array,
        y: Array,
        activation: str,
        x_scale: float,
        x_zero_point: int,
        y_scale: float,
        y_zero_point: int,
        out_scale: float,
        out_zero_point: int,
    ) -> Array:
        function: Any = getattr(torch.ops.quantized, op if activation == "none" else f"{op}_relu")
        operands = quantized(x, x_scale, x_zero_point), quantized(y, y_scale, y_zero_point)
        return array(function(*operands, out_scale, out_zero_point))


for _op in ("add", "sub", "mul", "maximum", "minimum"):
    _define(_op)
for _op in ("add", "mul"):
    _define_quantized(_op)
