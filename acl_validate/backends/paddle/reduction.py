"""Reductions, and the position of the extreme value."""

from collections.abc import Callable
from typing import Any

import paddle
from paddle import _C_ops

from acl_validate.backends.paddle.table import BOTH, EAGER, Tensor, kernel
from acl_validate.core.errors import Unsupported
from acl_validate.core.shapes import Shape


def _reduction(op: str, function: Callable[..., Tensor]) -> None:
    @kernel(op, paths=EAGER if op == "reduce_prod" else BOTH)
    def reduce(x: Tensor, axes: Shape, keepdims: bool) -> Any:
        if not axes:
            raise Unsupported("to Paddle, no axes means all of them")
        # Unless it is told otherwise, a sum of narrow integers comes as int64.
        return function(x, axis=list(axes), keepdim=keepdims, **({"dtype": x.dtype} if op == "reduce_sum" else {}))


for _name in ("sum", "mean", "max", "min", "prod"):
    _reduction(f"reduce_{_name}", getattr(paddle, _name))


@kernel("reduce_sum_square", "squared_l2_norm")
def reduce_sum_square(x: Tensor, axes: Shape, keepdims: bool) -> Any:
    if len(axes) < x.ndim:
        raise Unsupported("squared_l2_norm sums over all the axes")
    return _C_ops.squared_l2_norm(x).reshape([1] * x.ndim * keepdims)


def _position(op: str, native: str) -> None:
    @kernel(op, native)
    def position(x: Tensor, axis: int, keepdims: bool, index_dtype: str) -> Any:
        return getattr(paddle, op)(x, axis, keepdims, index_dtype)


_position("argmax", "arg_max")
_position("argmin", "arg_min")
