"""Reductions."""

from functools import partial
from typing import Any

import torch
from torch import Tensor

from acl_validate.backends.torch.arguments import unrescaled
from acl_validate.backends.torch.table import CODES, NUMBERS, implements
from acl_validate.core.dtypes import FLOATS, SIGNED
from acl_validate.core.errors import Unsupported
from acl_validate.core.shapes import Shape

_kernel = partial(implements, strided=True)


def _dims(axes: Shape) -> Shape:
    if not axes:
        raise Unsupported("torch takes no axes to mean all of them")
    return axes


@_kernel("reduce_sum", dtypes=NUMBERS)
def reduce_sum(x: Tensor, axes: Shape, keepdims: bool) -> Tensor:
    return x.sum(_dims(axes), keepdims, dtype=x.dtype)


@_kernel("reduce_mean", dtypes=FLOATS)
def reduce_mean(x: Tensor, axes: Shape, keepdims: bool) -> Tensor:
    return x.mean(_dims(axes), keepdims)


@implements("reduce_mean", name="quantized", dtypes=CODES)
def quantized_mean(
    x: Tensor, axes: Shape, keepdims: bool, x_scale: float, x_zero_point: int, out_scale: float, out_zero_point: int
) -> Tensor:
    return unrescaled(x, (x_scale, x_zero_point), (out_scale, out_zero_point)).mean(_dims(axes), keepdims)


# On the CPU, a product of 16-bit floats is rounded to 16 bits at each step (prod_kernel_impl in
# aten/src/ATen/native/cpu/ReduceOpsKernel.cpp).
@_kernel("reduce_prod", name="float16", dtypes=["float16"], accumulate="float16")
@_kernel("reduce_prod", name="bfloat16", dtypes=["bfloat16"], accumulate="bfloat16")
@_kernel("reduce_prod", dtypes=("float32", "float64", *SIGNED, "uint8"))
def reduce_prod(x: Tensor, axes: Shape, keepdims: bool) -> Tensor:
    if len(axes) != 1:
        raise Unsupported("torch multiplies along one axis")
    return x.prod(axes[0], keepdims, dtype=x.dtype)


def _define(kind: str, extreme: Any, position: Any) -> None:
    @_kernel(f"reduce_{kind}", dtypes=NUMBERS)
    def reduce_extreme(x: Tensor, axes: Shape, keepdims: bool) -> Tensor:
        return extreme(x, _dims(axes), keepdims)

    @_kernel(f"arg{kind}", dtypes=NUMBERS)
    def arg_extreme(x: Tensor, axis: int, keepdims: bool) -> Tensor:
        return position(x, axis, keepdims)


_define("max", torch.amax, torch.argmax)
_define("min", torch.amin, torch.argmin)
