"""Normalisation. The one CPU kernel for rms_norm is left out: without AVX-512 it kills the process."""

from typing import Any

import paddle
from paddle import _C_ops, _legacy_C_ops
from paddle.nn import functional

from acl_validate.backends.paddle.table import BOTH, INFERENCE, Tensor, data_format, kernel
from acl_validate.core.errors import Unsupported
from acl_validate.core.shapes import LAYOUTS

_SPATIAL = [3, 4, 5]


@kernel("layer_norm", paths=BOTH)
def layer_norm(x: Tensor, scale: Tensor, bias: Tensor, axis: int, epsilon: float) -> Any:
    if axis % x.ndim == 0 or epsilon > 1e-3:
        raise Unsupported("layer_norm needs a leading axis, and an epsilon of at most 0.001")
    shape = list(x.shape[axis:])
    if any(item is not None and list(item.shape) != shape for item in (scale, bias)):
        raise Unsupported("scale and bias must have the shape of the normalised axes")
    weight, bias = (None if item is None else item.flatten() for item in (scale, bias))
    return functional.layer_norm(x, shape, weight, bias, epsilon)


@kernel("batch_norm", layouts=LAYOUTS, only={"rank": [2, *_SPATIAL]})
def batch_norm(
    x: Tensor, mean: Tensor, variance: Tensor, scale: Tensor, bias: Tensor, layout: str, epsilon: float
) -> Any:
    return functional.batch_norm(x, mean, variance, scale, bias, epsilon=epsilon, data_format=layout)


@kernel("batch_norm", paths=INFERENCE, only={"rank": [2, *_SPATIAL]})
def full_batch_norm(x: Tensor, mean: Tensor, variance: Tensor, scale: Tensor, bias: Tensor, epsilon: float) -> Any:
    """oneDNN's kernel crashes without a scale or a bias, so it gets those that change nothing."""
    scale = paddle.ones(mean.shape) if scale is None else scale
    bias = paddle.zeros(mean.shape) if bias is None else bias
    return batch_norm(x, mean, variance, scale, bias, "NCHW", epsilon)


@kernel("instance_norm", only={"rank": _SPATIAL})
def instance_norm(x: Tensor, scale: Tensor, bias: Tensor, epsilon: float) -> Any:
    return functional.instance_norm(x, weight=scale, bias=bias, eps=epsilon)


@kernel("group_norm", layouts=LAYOUTS, only={"rank": _SPATIAL})
def group_norm(x: Tensor, scale: Tensor, bias: Tensor, layout: str, groups: int, epsilon: float) -> Any:
    return functional.group_norm(x, groups, epsilon, scale, bias, data_format(layout, x.ndim))


@kernel(
    "local_response_norm",
    "pool2d",
    dtypes=["float32", "float64"],  # it also multiplies, which float16 cannot
    single=["alpha", "beta", "bias"],
    layouts=LAYOUTS,
    only={"rank": _SPATIAL, "extra_tap": ["before"]},
)
def local_response_norm(x: Tensor, layout: str, size: int, alpha: float, beta: float, bias: float) -> Any:
    return functional.local_response_norm(x, size, alpha, beta, bias, data_format(layout, x.ndim))


@kernel("local_response_norm", "lrn", name="lrn", layouts=LAYOUTS, only={"rank": [4], "scaled": [False]})
def lrn(x: Tensor, layout: str, size: int, alpha: float, beta: float, bias: float) -> Any:
    """The operator of older models. The function above is composed from pooling."""
    if size % 2 == 0:
        raise Unsupported("the window's size must be odd")
    return _legacy_C_ops.lrn(x, "n", size, "k", bias, "alpha", alpha, "beta", beta, "data_format", layout)[0]


@kernel("l2_normalize", "p_norm", name="normalize", only={"epsilon_mode": ["max_norm"]})
def normalize(x: Tensor, axis: int, epsilon: float) -> Any:
    return functional.normalize(x, 2, axis, epsilon)


@kernel("l2_normalize", "norm", name="norm", only={"epsilon_mode": ["add"]})
def norm(x: Tensor, axis: int, epsilon: float) -> Any:
    return _C_ops.norm(x, axis, epsilon, False)[0]
