"""A residual addition, fused with the normalisation that follows it."""

import numpy as np

from acl_validate.core.dtypes import Array

Result = Array | tuple[Array, Array]


def add_rms_norm(
    x: Array,
    residual: Array,
    scale: Array | None,
    x_bias: Array | None,
    epsilon: float,
    scale_offset: float,
    return_sum: bool,
) -> Result:
    """With s = x + residual + x_bias: s / sqrt(mean(s^2) + epsilon) (scale + scale_offset), along the last axis.

    `return_sum` adds the output s. Kernels differ in whether they round s before they normalise it; both are right.
    """
    total = summed(x, residual, x_bias)
    y = _scaled_to_one(total, epsilon) * gain(scale, scale_offset)
    return (y, total) if return_sum else y


def add_layer_norm(
    x: Array,
    residual: Array,
    scale: Array | None,
    bias: Array | None,
    x_bias: Array | None,
    epsilon: float,
    scale_offset: float,
    return_sum: bool,
) -> Result:
    """As `add_rms_norm`, with each row's mean taken off s before it is normalised, and `bias` added last."""
    total = summed(x, residual, x_bias)
    y = _scaled_to_one(total - total.mean(-1, keepdims=True), epsilon) * gain(scale, scale_offset)
    y = y if bias is None else y + bias
    return (y, total) if return_sum else y


def summed(x: Array, residual: Array, x_bias: Array | None) -> Array:
    return x + residual if x_bias is None else x + residual + x_bias


def gain(scale: Array | None, scale_offset: float) -> Array | float:
    return 1.0 if scale is None else scale + scale_offset


def _scaled_to_one(rows: Array, epsilon: float) -> Array:
    return rows / np.sqrt((rows * rows).mean(-1, keepdims=True) + epsilon)
