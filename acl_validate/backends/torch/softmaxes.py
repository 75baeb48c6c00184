"""Softmax."""

import torch

from acl_validate.backends.torch.adapter import array, backend, quantized, tensor
from acl_validate.core.dtypes import FLOATS, Array


@backend.kernel("softmax", dtypes=FLOATS, strided=True)
def softmax(x: Array, axis: int) -> Array:
    return array(torch.softmax(tensor(x), axis))


@backend.kernel("log_softmax", dtypes=FLOATS, strided=True)
def log_softmax(x: Array, axis: int) -> Array:
    return array(torch.log_softmax(tensor(x), axis))


@backend.kernel("softmax", name="quantized", dtypes=["qasymm8", "qasymm8_signed", "qsymm8"])
def quantized_softmax(
    x: Array, axis: int, x_scale: float, x_zero_point: int, out_scale: float, out_zero_point: int
) -> Array:
    return array(torch.ops.quantized.softmax(quantized(x, x_scale, x_zero_point), axis, out_scale, out_zero_point))
