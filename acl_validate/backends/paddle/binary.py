"""Functions of two tensors that have no fused activation."""

from typing import Any

import paddle
from paddle import _C_ops
from paddle.nn import functional

from acl_validate.backends.paddle.table import Tensor, kernel
from acl_validate.core.errors import Unsupported


@kernel("pow", "elementwise_pow")
def power(x: Tensor, y: Tensor) -> Any:
    return paddle.pow(x, y)


@kernel("prelu", only={"rank": [1, 2, 3, 4, 5]})
def prelu(x: Tensor, slope: Tensor) -> Any:
    shape = [1] * (x.ndim - slope.ndim) + list(slope.shape)
    varies = [axis for axis, size in enumerate(shape) if size > 1]
    if not varies:
        return _C_ops.prelu(x, slope.flatten(), "NCHW", "all")
    if x.ndim > 1 and varies in ([1], [x.ndim - 1]):
        return _C_ops.prelu(x, slope.flatten(), "NCHW" if varies == [1] else "NHWC", "channel")
    if x.ndim > 1 and shape == [1, *x.shape[1:]]:
        return _C_ops.prelu(x, slope.reshape(shape), "NCHW", "element")
    raise Unsupported("the slope must be one for all, one for each channel, or one for each element of a sample")


@kernel("squared_difference", "square")
def squared_difference(x: Tensor, y: Tensor) -> Any:
    return functional.square_error_cost(x, y)
