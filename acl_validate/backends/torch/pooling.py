"""Pooling."""

import math
from functools import partial
from typing import Any

from torch import Tensor
from torch.nn import functional

from acl_validate.backends.torch.arguments import one_sided, unrescaled
from acl_validate.backends.torch.table import CODES, NUMBERS, implements
from acl_validate.core.dtypes import FLOATS
from acl_validate.core.errors import Unsupported
from acl_validate.core.shapes import LAYOUTS, Shape
from acl_validate.signatures.rules.windows import PadPairs

_kernel = partial(implements, layouts=LAYOUTS, strided=True)
_WINDOWS = {"rounding": ["floor", "ceil"]}
_HALVES = ("float16", "bfloat16")


def _pool(name: str, x: Tensor, *arguments: Any, **options: Any) -> Any:
    """Call the function of that name for the tensor's count of spatial axes."""
    if not 3 <= x.ndim <= 5:
        raise Unsupported("torch pools over 1 to 3 axes")
    return getattr(functional, f"{name}{x.ndim - 2}d")(x, *arguments, **options)


def _padding(kernel: Shape, pads: PadPairs) -> Shape:
    padding = one_sided(pads)
    if any(pad > size // 2 for pad, size in zip(padding, kernel)):
        raise Unsupported("torch pads by at most half the kernel")
    return padding


def _require_fit(x: Tensor, kernel: Shape) -> None:
    if x.ndim == 5 and any(size < taps for size, taps in zip(x.shape[2:], kernel)):
        raise Unsupported("avg_pool3d refuses an input smaller than the kernel, even if it is padded")


@_kernel("max_pool", dtypes=NUMBERS, only=_WINDOWS)
def max_pool(x: Tensor, kernel: Shape, stride: Shape, pads: PadPairs, dilation: Shape, rounding: str) -> Tensor:
    window = (kernel, stride, _padding(kernel, pads), dilation, rounding == "ceil")
    return _pool("max_pool", x, *window)


@_kernel("max_pool", dtypes=CODES, only=_WINDOWS)
def quantized_max_pool(
    x: Tensor,
    kernel: Shape,
    stride: Shape,
    pads: PadPairs,
    dilation: Shape,
    rounding: str,
    x_scale: float,
    x_zero_point: int,
    out_scale: float,
    out_zero_point: int,
) -> Tensor:
    given = unrescaled(x, (x_scale, x_zero_point), (out_scale, out_zero_point))
    return _pool("max_pool", given, kernel, stride, _padding(kernel, pads), dilation, rounding == "ceil")


@_kernel("max_pool_with_indices", dtypes=NUMBERS, only=_WINDOWS)
def max_pool_with_indices(
    x: Tensor, kernel: Shape, stride: Shape, pads: PadPairs, dilation: Shape, rounding: str
) -> tuple[Tensor, Tensor]:
    window = (kernel, stride, _padding(kernel, pads), dilation, rounding == "ceil")
    return _pool("max_pool", x, *window, return_indices=True)


def _average(x: Tensor, kernel: Shape, stride: Shape, pads: PadPairs, rounding: str, divisor: str) -> Tensor:
    _require_fit(x, kernel)
    if divisor == "kernel" and x.ndim == 3:
        raise Unsupported("avg_pool1d has no divisor_override")
    options = {"divisor_override": math.prod(kernel)} if divisor == "kernel" else {}
    window = (kernel, stride, _padding(kernel, pads), rounding == "ceil")
    return _pool("avg_pool", x, *window, count_include_pad=divisor != "valid", **options)


@_kernel("avg_pool", dtypes=(*FLOATS, "int64"), only=_WINDOWS)
def avg_pool(x: Tensor, kernel: Shape, stride: Shape, pads: PadPairs, rounding: str, divisor: str) -> Tensor:
    return _average(x, kernel, stride, pads, rounding, divisor)


@_kernel("avg_pool", dtypes=CODES, only=_WINDOWS)
def quantized_avg_pool(
    x: Tensor,
    kernel: Shape,
    stride: Shape,
    pads: PadPairs,
    rounding: str,
    divisor: str,
    x_scale: float,
    x_zero_point: int,
    out_scale: float,
    out_zero_point: int,
) -> Tensor:
    given = unrescaled(x, (x_scale, x_zero_point), (out_scale, out_zero_point))
    return _average(given, kernel, stride, pads, rounding, divisor)


@_kernel("l2_pool", dtypes=["float32", "float64"], only=_WINDOWS)
def l2_pool(x: Tensor, kernel: Shape, stride: Shape, rounding: str) -> Tensor:
    _require_fit(x, kernel)
    window = (kernel[0], stride[0]) if len(kernel) == 1 else (kernel, stride)  # lp_pool1d takes no tuples
    return _pool("lp_pool", x, 2, *window, rounding == "ceil")


@_kernel("adaptive_max_pool", dtypes=FLOATS)
def adaptive_max_pool(x: Tensor, output_size: Shape) -> Tensor:
    return _pool("adaptive_max_pool", x, output_size)


@_kernel("adaptive_avg_pool", dtypes=["float32", "float64"])
@_kernel("adaptive_avg_pool", dtypes=_HALVES, only={"rank": [3, 4]}, cuda={"layouts": ["NCHW"]})
def adaptive_avg_pool(x: Tensor, output_size: Shape) -> Tensor:
    return _pool("adaptive_avg_pool", x, output_size)


for _half in _HALVES:
    # lp_pool is a chain of operators, each of which stores its result in the input's type
    # (torch/nn/functional.py).
    _kernel("l2_pool", dtypes=[_half], only=_WINDOWS, accumulate=_half)(l2_pool)
    # On the CPU the 3-D kernel, unlike the others, keeps its sum in the input's type
    # (aten/src/ATen/native/AdaptiveAveragePooling3d.cpp).
    _kernel("adaptive_avg_pool", name="adaptive_avg_pool3d", dtypes=[_half], only={"rank": [5]}, accumulate=_half)(
        adaptive_avg_pool
    )
    # CUDA's channel-last kernel works out 1 / count in that type (adaptive_average_pool_nhwc in
    # aten/src/ATen/native/cuda/AdaptiveAveragePooling.cu), and on an H200 with torch 2.11 it needed this.
    _kernel(
        "adaptive_avg_pool", dtypes=[_half], layouts=["NHWC"], only={"rank": [3, 4]}, accumulate=_half, needs=["cuda"]
    )(adaptive_avg_pool)


@_kernel("global_max_pool", dtypes=FLOATS)
def global_max_pool(x: Tensor) -> Tensor:
    return _pool("adaptive_max_pool", x, 1)


@_kernel("global_avg_pool", dtypes=FLOATS)
def global_avg_pool(x: Tensor) -> Tensor:
    return _pool("adaptive_avg_pool", x, 1)


@_kernel("adaptive_avg_pool", dtypes=CODES)
def quantized_adaptive_avg_pool(
    x: Tensor, output_size: Shape, x_scale: float, x_zero_point: int, out_scale: float, out_zero_point: int
) -> Tensor:
    given = unrescaled(x, (x_scale, x_zero_point), (out_scale, out_zero_point))
    return _pool("adaptive_avg_pool", given, output_size)


@_kernel("global_avg_pool", dtypes=CODES)
def quantized_global_avg_pool(
    x: Tensor, x_scale: float, x_zero_point: int, out_scale: float, out_zero_point: int
) -> Tensor:
    return quantized_adaptive_avg_pool(x, (1,) * (x.ndim - 2), x_scale, x_zero_point, out_scale, out_zero_point)
