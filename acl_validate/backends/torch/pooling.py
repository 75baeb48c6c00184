"""Pooling."""

import math
from functools import partial
from typing import Any

from torch.nn import functional

from acl_validate.backends.torch.adapter import array, backend, quantized, tensor
from acl_validate.core.dtypes import FLOATS, SIGNED, Array
from acl_validate.core.errors import Unsupported
from acl_validate.core.shapes import LAYOUTS, Shape
from acl_validate.signatures.windows import PadPairs

_kernel = partial(backend.kernel, layouts=LAYOUTS, strided=True)
_WINDOWS = {"rounding": ["floor", "ceil"]}
_HALVES = ("float16", "bfloat16")
_QUANTIZED = ("qasymm8", "qasymm8_signed", "qsymm8")


def _pool(name: str, x: Any, layout: str, *arguments: Any, **options: Any) -> Any:
    """Call the function of that name for the tensor's count of spatial axes."""
    if not 3 <= x.ndim <= 5:
        raise Unsupported("torch pools over 1 to 3 axes")
    try:
        found = getattr(functional, f"{name}{x.ndim - 2}d")(x, *arguments, **options)
    except NotImplementedError as error:  # each rank has its own list of types
        raise Unsupported(str(error)) from None
    return tuple(array(item, layout) for item in found) if isinstance(found, tuple) else array(found, layout)


def _padding(kernel: Shape, pads: PadPairs) -> Shape:
    if any(before != after or before > size // 2 for (before, after), size in zip(pads, kernel)):
        raise Unsupported("torch pads both ends alike, by at most half the kernel")
    return tuple(before for before, _ in pads)


def _require_fit(x: Any, kernel: Shape) -> None:
    if x.ndim == 5 and any(size < taps for size, taps in zip(x.shape[2:], kernel)):
        raise Unsupported("avg_pool3d refuses an input smaller than the kernel, even if it is padded")


def _quantized(x: Array, layout: str, given: tuple[float, int], wanted: tuple[float, int]) -> Any:
    if given != wanted:
        raise Unsupported("quantised pooling keeps the input's scale and zero point")
    return quantized(x, *given, layout)


@_kernel("max_pool", dtypes=(*FLOATS, *SIGNED, "uint8"), only=_WINDOWS)
def max_pool(
    x: Array, kernel: Shape, stride: Shape, pads: PadPairs, dilation: Shape, rounding: str, layout: str
) -> Array:
    window = (kernel, stride, _padding(kernel, pads), dilation, rounding == "ceil")
    return _pool("max_pool", tensor(x, layout), layout, *window)


@_kernel("max_pool", dtypes=_QUANTIZED, only=_WINDOWS)
def quantized_max_pool(
    x: Array,
    kernel: Shape,
    stride: Shape,
    pads: PadPairs,
    dilation: Shape,
    rounding: str,
    layout: str,
    x_scale: float,
    x_zero_point: int,
    out_scale: float,
    out_zero_point: int,
) -> Array:
    given = _quantized(x, layout, (x_scale, x_zero_point), (out_scale, out_zero_point))
    return _pool("max_pool", given, layout, kernel, stride, _padding(kernel, pads), dilation, rounding == "ceil")


@_kernel("max_pool_with_indices", dtypes=(*FLOATS, *SIGNED, "uint8"), only=_WINDOWS)
def max_pool_with_indices(
    x: Array, kernel: Shape, stride: Shape, pads: PadPairs, dilation: Shape, rounding: str, layout: str
) -> tuple[Array, Array]:
    window = (kernel, stride, _padding(kernel, pads), dilation, rounding == "ceil")
    return _pool("max_pool", tensor(x, layout), layout, *window, return_indices=True)


def _average(x: Any, kernel: Shape, stride: Shape, pads: PadPairs, rounding: str, divisor: str, layout: str) -> Array:
    _require_fit(x, kernel)
    if divisor == "kernel" and x.ndim == 3:
        raise Unsupported("avg_pool1d has no divisor_override")
    options = {"divisor_override": math.prod(kernel)} if divisor == "kernel" else {}
    window = (kernel, stride, _padding(kernel, pads), rounding == "ceil")
    return _pool("avg_pool", x, layout, *window, count_include_pad=divisor != "valid", **options)


@_kernel("avg_pool", dtypes=(*FLOATS, "int64"), only=_WINDOWS)
def avg_pool(x: Array, kernel: Shape, stride: Shape, pads: PadPairs, rounding: str, divisor: str, layout: str) -> Array:
    return _average(tensor(x, layout), kernel, stride, pads, rounding, divisor, layout)


@_kernel("avg_pool", dtypes=_QUANTIZED, only=_WINDOWS)
def quantized_avg_pool(
    x: Array,
    kernel: Shape,
    stride: Shape,
    pads: PadPairs,
    rounding: str,
    divisor: str,
    layout: str,
    x_scale: float,
    x_zero_point: int,
    out_scale: float,
    out_zero_point: int,
) -> Array:
    given = _quantized(x, layout, (x_scale, x_zero_point), (out_scale, out_zero_point))
    return _average(given, kernel, stride, pads, rounding, divisor, layout)


@_kernel("l2_pool", dtypes=["float32", "float64"], only=_WINDOWS)
def l2_pool(x: Array, kernel: Shape, stride: Shape, rounding: str, layout: str) -> Array:
    given = tensor(x, layout)
    _require_fit(given, kernel)
    window = (kernel[0], stride[0]) if len(kernel) == 1 else (kernel, stride)  # lp_pool1d takes no tuples
    return _pool("lp_pool", given, layout, 2, *window, rounding == "ceil")


@_kernel("adaptive_max_pool", dtypes=FLOATS)
def adaptive_max_pool(x: Array, output_size: Shape, layout: str) -> Array:
    return _pool("adaptive_max_pool", tensor(x, layout), layout, output_size)


@_kernel("adaptive_avg_pool", dtypes=["float32", "float64"])
@_kernel("adaptive_avg_pool", dtypes=_HALVES, only={"rank": [3, 4]})
def adaptive_avg_pool(x: Array, output_size: Shape, layout: str) -> Array:
    return _pool("adaptive_avg_pool", tensor(x, layout), layout, output_size)


for _half in _HALVES:
    # lp_pool is a chain of operators, each of which stores its result in the input's type.
    _kernel("l2_pool", dtypes=[_half], only=_WINDOWS, accumulate=_half)(l2_pool)
    # On the CPU the 3-D kernel, unlike the others, keeps its sum in the input's type.
    _kernel("adaptive_avg_pool", name="adaptive_avg_pool3d", dtypes=[_half], only={"rank": [5]}, accumulate=_half)(
        adaptive_avg_pool
    )


@_kernel("global_max_pool", dtypes=FLOATS)
def global_max_pool(x: Array, layout: str) -> Array:
    return _pool("adaptive_max_pool", tensor(x, layout), layout, 1)


@_kernel("global_avg_pool", dtypes=FLOATS)
def global_avg_pool(x: Array, layout: str) -> Array:
    return _pool("adaptive_avg_pool", tensor(x, layout), layout, 1)


@_kernel("adaptive_avg_pool", dtypes=_QUANTIZED)
def quantized_adaptive_avg_pool(
    x: Array, output_size: Shape, layout: str, x_scale: float, x_zero_point: int, out_scale: float, out_zero_point: int
) -> Array:
    given = _quantized(x, layout, (x_scale, x_zero_point), (out_scale, out_zero_point))
    return _pool("adaptive_avg_pool", given, layout, output_size)


@_kernel("global_avg_pool", dtypes=_QUANTIZED)
def quantized_global_avg_pool(
    x: Array, layout: str, x_scale: float, x_zero_point: int, out_scale: float, out_zero_point: int
) -> Array:
    return quantized_adaptive_avg_pool(x, (1,) * (x.ndim - 2), layout, x_scale, x_zero_point, out_scale, out_zero_point)
