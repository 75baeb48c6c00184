"""Arithmetic on two operands. `axis` reaches the kernels only through the operators' older interface."""

from typing import Any

import paddle
from paddle import _legacy_C_ops

from acl_validate.backends.paddle.table import Tensor, kernel
from acl_validate.core.dtypes import FLOATS, INTEGERS


def _register(op: str, native: str, current: Any, **declared: Any) -> None:
    @kernel(op, native, **declared)
    def arithmetic(x: Tensor, y: Tensor, axis: int) -> Any:
        if axis == -1 or x.ndim == y.ndim:
            return current(x, y)
        return getattr(_legacy_C_ops, native)(x, y, "axis", axis)


_register("add", "elementwise_add", paddle.add)
_register("sub", "elementwise_sub", paddle.subtract)
_register("mul", "elementwise_mul", paddle.multiply)
_register("div", "elementwise_div", paddle.divide, dtypes=FLOATS)  # it makes floats of integers
_register("maximum", "elementwise_max", paddle.maximum)
_register("minimum", "elementwise_min", paddle.minimum)


@kernel("div", "elementwise_floordiv", name="floor_divide", dtypes=INTEGERS, only={"division": ["floor"]})
def floor_divide(x: Tensor, y: Tensor) -> Any:
    return paddle.floor_divide(x, y)


@kernel("div", "trunc_divide", dtypes=INTEGERS)
def trunc_divide(x: Tensor, y: Tensor) -> Any:
    return paddle.divide(x, y, rounding_mode="trunc")


# Its other pairs of functions and its broadcasting, along one run of axes, have no counterpart in the signature.
@kernel(
    "add",
    "fused_elemwise_activation",
    name="fused_elemwise_activation",
    only={"activation": ["relu"], "broadcast": [False]},
)
def add_relu(x: Tensor, y: Tensor) -> Any:
    return _legacy_C_ops.fused_elemwise_activation(x, y, "functor_list", ["relu", "elementwise_add"])[0]
