"""Arithmetic on two operands."""

from typing import Any

import torch
from torch import Tensor

from acl_validate.backends.torch.arguments import quantized
from acl_validate.backends.torch.fused import activate
from acl_validate.backends.torch.table import CODES, NUMBERS, implements


def _define(op: str) -> None:
    @implements(op, dtypes=NUMBERS, strided=True)
    def kernel(x: Tensor, y: Tensor, activation: str, activation_args: tuple[float, ...]) -> Tensor:
        return activate(getattr(torch, op)(x, y), activation, activation_args)


@implements("div", dtypes=NUMBERS, strided=True)
def div(x: Tensor, y: Tensor, activation: str, activation_args: tuple[float, ...], division: str) -> Tensor:
    quotient = torch.div(x, y, rounding_mode=None if x.is_floating_point() else division)
    return activate(quotient, activation, activation_args)


@implements("mul", dtypes=["uint16", "uint32", "uint64"], strided=True)
def wide_unsigned_mul(x: Tensor, y: Tensor) -> Tensor:
    """The only arithmetic that torch has in these types."""
    return x * y


def _define_quantized(op: str) -> None:
    only = {"activation": ["none", "relu"]}

    @implements(op, dtypes=CODES, only=only, strided=True)
    def kernel(
        x: Tensor,
        y: Tensor,
        activation: str,
        x_scale: float,
        x_zero_point: int,
        y_scale: float,
        y_zero_point: int,
        out_scale: float,
        out_zero_point: int,
    ) -> Tensor:
        function: Any = getattr(torch.ops.quantized, op if activation == "none" else f"{op}_relu")
        operands = quantized(x, x_scale, x_zero_point), quantized(y, y_scale, y_zero_point)
        return function(*operands, out_scale, out_zero_point)


for _op in ("add", "sub", "mul", "maximum", "minimum"):
    _define(_op)
for _op in ("add", "mul"):
    _define_quantized(_op)
