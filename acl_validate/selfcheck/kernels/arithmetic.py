"""Ways to add up, round and store numbers, right and wrong, that the families' kernels share."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided

from acl_validate.core.dtypes import Array

SUM_ORDERS = ("reversed", "pairwise", "sorted", "lanes", "wide")


def accumulator(x: Array, variant: str) -> Any:
    """The type that a kernel works in."""
    if x.dtype.kind in "iu":
        return {"sum_in_own_type": x.dtype, "float_sum": np.float32}.get(variant, np.int64)
    if variant == "half_sum":
        return np.float16 if x.itemsize == 2 else np.float32
    return np.float64 if x.dtype == np.float64 or variant == "wide" else np.float32


def add_up(terms: Array, variant: str) -> Array:
    """The sum over the last axis in the terms' own type: one by one, unless the variant names another order."""
    if variant == "pairwise":
        return np.ascontiguousarray(terms).sum(-1, dtype=terms.dtype)
    if variant == "lanes" and terms.shape[-1] > 4:
        return add_up(np.stack([add_up(terms[..., lane::4], "plain") for lane in range(4)], -1), "plain")
    ordered = terms[..., ::-1] if variant == "reversed" else np.sort(terms, -1) if variant == "sorted" else terms
    return np.cumsum(ordered, -1, dtype=terms.dtype)[..., -1]


def keep_bits(x: Array, bits: int) -> Array:
    """Floats cut to that many bits after the point, toward zero."""
    fraction, exponent = np.frexp(x)
    return np.ldexp(np.trunc(fraction * 2.0 ** (bits + 1)) / 2.0 ** (bits + 1), exponent).astype(x.dtype)


def requantize(real: Array, scale: float, zero_point: int, dtype: Any, variant: str) -> Array:
    steps = real * np.float32(1 / scale) if variant == "reciprocal" else real / np.float32(scale)
    if variant == "truncates":
        whole = np.trunc(steps)
    elif variant == "half_up_then_truncates":  # right for positive values only
        whole = np.trunc(steps + 0.5)
    else:
        whole = np.trunc(steps + np.copysign(0.5, steps)) if variant == "ties_away" else np.rint(steps)
    info = np.iinfo(dtype)
    low, high = (-1e6, 1e6) if variant == "wraps" else (info.min + (variant == "narrow_range"), info.max)
    return np.clip(np.nan_to_num(whole) + zero_point, low, high).astype(np.int64).astype(dtype)


def channels_first(x: Array, layout: str) -> Array:
    return np.moveaxis(x, -1, 1) if layout == "NHWC" else x


def in_layout(y: Array, layout: str) -> Array:
    return np.moveaxis(y, 1, -1) if layout == "NHWC" else y


OUTPUT_FAULTS = ("tail_unwritten", "adds_to_output", "caches_by_shape")
BOUNDS_FAULTS = ("writes_past_end", "writes_before_start", "uses_input_as_scratch")
STRIDE_FAULTS = ("assumes_contiguous", "assumes_dense_rows", "first_batch_only")

_cache: dict[Any, Array] = {}


def through_memory(compute: Callable[[Array], Array], x: Array, out: Array, variant: str, key: Any) -> None:
    """Read x and write `compute(x)` to `out` as native code would, with the memory faults named above."""
    if variant == "assumes_contiguous":
        x = as_strided(x, x.shape, np.empty(x.shape, x.dtype).strides)
    elif variant == "assumes_dense_rows" and x.ndim and x.strides[-1] == 2 * x.itemsize:
        x = as_strided(x, x.shape, (*x.strides[:-1], x.itemsize))
    elif variant == "first_batch_only" and x.ndim > 2:
        x = np.broadcast_to(x[:1], x.shape)
    result = compute(x)
    if variant == "caches_by_shape":
        result = _cache.setdefault((key, x.shape, out.shape, out.dtype), result)
    flat, values = out.reshape(-1), np.ravel(result)
    if variant == "tail_unwritten" and flat.size > 32:
        flat[: flat.size // 8 * 8] = values[: flat.size // 8 * 8]
    elif variant == "adds_to_output":  # as with beta = 0 for floats, and with |= for integers
        flat[:] = flat | values if out.dtype.kind in "iub" else flat * 0 + values
    else:
        flat[:] = values
    overrun(flat, variant)
    if variant == "uses_input_as_scratch" and x.size > 1000:
        x.flat[-1] = x.flat[0]


def overrun(flat: Array, variant: str) -> None:
    """The stores just outside an output."""
    if variant == "writes_past_end" and flat.size % 4 == 3:
        as_strided(flat, (flat.size + 1,), flat.strides)[-1] = 0
    elif variant == "writes_before_start" and flat.size % 16 in (1, 2):
        as_strided(flat, (2,), (-flat.itemsize,))[1] = 0
    elif variant == "last_vector_whole" and flat.size > 16:
        as_strided(flat, (flat.size + -flat.size % 4,), flat.strides)[flat.size :] = flat[-1]
