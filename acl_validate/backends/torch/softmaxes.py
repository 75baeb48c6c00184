"""Softmax."""

import torch
from torch import Tensor

from acl_validate.backends.torch.arguments import quantized
from acl_validate.backends.torch.table import CODES, implements
from acl_validate.core.dtypes import FLOATS


@implements("softmax", dtypes=FLOATS, strided=True)
def softmax(x: Tensor, axis: int) -> Tensor:
    return torch.softmax(x, axis)


@implements("log_softmax", dtypes=FLOATS, strided=True)
def log_softmax(x: Tensor, axis: int) -> Tensor:
    return torch.log_softmax(x, axis)


@implements("softmax", name="quantized", dtypes=CODES)
def quantized_softmax(
    x: Tensor, axis: int, x_scale: float, x_zero_point: int, out_scale: float, out_zero_point: int
) -> Tensor:
    return torch.ops.quantized.softmax(quantized(x, x_scale, x_zero_point), axis, out_scale, out_zero_point)
