"""Softmax."""

import torch

from acl_validate.backends.torch.adapter import CODES, array, declare, quantized, tensor
from acl_validate.core.dtypes import FLOATS, Array


@declare("softmax", dtypes=FLOATS, strided=True)
def softmax(x: Array, axis: int) -> Array:
    return array(torch.softmax(tensor(x), axis))


@declare("log_softmax", dtypes=FLOATS, strided=True)
def log_softmax(x: Array, axis: int) -> Array:
    return array(torch.log_softmax(tensor(x), axis))


@declare("softmax", name="quantized", dtypes=CODES)
def quantized_softmax(
    x: Array, axis: int, x_scale: float, x_zero_point: int, out_scale: float, out_zero_point: int
) -> Array:
    return array(torch.ops.quantized.softmax(quantized(x, x_scale, x_zero_point), axis, out_scale, out_zero_point))
