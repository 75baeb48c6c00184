"""What the operands of a product lose to a declared `input_precision`."""

from typing import NamedTuple

import numpy as np

from acl_validate.core.dtypes import DTYPES, Array
from acl_validate.tolerance.precision import Precision
from acl_validate.tolerance.sums import magnitudes

_KEPT_DIGITS = {"tf32": 11, "bfloat16": 8}
_INT8_STEPS, _UINT8_STEPS = 127, 255
_SHORT_BLOCK = 32
# A block's scale may be kept in float16, as in GGUF's q8_0, while its codes come from the unrounded one.
_SCALE = DTYPES["float16"]


class Loss(NamedTuple):
    error: Array  # the most that each element may move
    leaning: float  # a relative error that all of them may have alike


def shortened(operand: Array, precision: Precision, first: bool) -> Loss | None:
    """None if the operand is used as it is. Only the `first` is quantised, along its last axis."""
    if relative := truncation(operand, precision):
        sizes = magnitudes(operand)
        return Loss(np.maximum(relative * sizes, DTYPES["float32"].tiny * (sizes > 0)), relative)
    if first and quantises(precision):
        return Loss(quantisation_error(operand, precision), _SCALE.u)
    return None


def kept_digits_error(precision: Precision) -> float:
    """The relative error of keeping only the digits of TF32 or bfloat16. Hardware may truncate to them."""
    digits = _KEPT_DIGITS.get(precision.input_precision or "")
    return 0.0 if digits is None else 2.0 ** (1 - digits)


def truncation(operand: Array, precision: Precision) -> float:
    """The same for one operand, which loses nothing if it has no more digits than those."""
    digits = _KEPT_DIGITS.get(precision.input_precision or "")
    if digits is None or not np.any(np.ldexp(np.frexp(magnitudes(operand))[0], digits) % 1):
        return 0.0
    return kept_digits_error(precision)


def quantises(precision: Precision) -> bool:
    return (precision.input_precision or "").startswith(("int8/", "uint8/"))


def quantisation_error(operand: Array, precision: Precision, axis: int = -1) -> Array:
    """The most that each element moves when blocks along `axis` are quantised symmetrically to int8: half a step of
    max / 127, and the scale's own rounding. Zero stays zero. It is infinite throughout a block that is not finite."""
    assert precision.input_precision is not None
    sizes = np.moveaxis(np.abs(np.atleast_1d(operand), dtype=np.float64), axis, -1)
    length, form = sizes.shape[-1], precision.input_precision.removeprefix("int8/")
    if not length:
        return np.zeros(operand.shape)
    if precision.input_precision == "uint8/row":
        return _error_with_zero_point(np.atleast_1d(operand), precision, axis).reshape(operand.shape)
    largest = _largest_in_block(sizes, length if form == "row" else int(form))
    step = largest / _INT8_STEPS
    rounding = np.minimum(step / 2, sizes)
    codes = np.minimum((sizes + rounding) / np.where(step > 0, step, 1), _INT8_STEPS)
    of_scale = np.maximum((_SCALE.u + 4 * precision.u) * step, np.minimum(step, _SCALE.tiny * _SCALE.u))
    # A step that is a power of two is stored exactly, so only the distance to its multiples is lost, and what a float32
    # reciprocal may add. Every short block must have that step, in case the kernel's are shorter than it says.
    is_exact = (np.frexp(step)[0] == 0.5) & (step >= _SCALE.tiny) & (_largest_in_block(sizes, _SHORT_BLOCK) == largest)
    off_grid = np.abs(sizes - np.rint(sizes / np.where(is_exact, step, 1)) * step) + 8 * DTYPES["float32"].u * sizes
    error = np.where(is_exact, off_grid, rounding + codes * of_scale)
    return np.moveaxis(np.where(np.isfinite(largest), error, np.inf), -1, axis).reshape(operand.shape)


def _error_with_zero_point(operand: Array, precision: Precision, axis: int) -> Array:
    """Each row and zero are spanned by 255 steps. An element moves by half a step, and by as much again if the rounding
    of the zero point pushes it past an end. Where the step is a power of two and the zero point whole, it moves only
    to the nearest multiple."""
    low, high = operand.min(axis, keepdims=True, initial=0), operand.max(axis, keepdims=True, initial=0)
    step = np.where(high > low, (high - low) / _UINT8_STEPS, 1.0)
    is_exact = (np.frexp(step)[0] == 0.5) & (low % step == 0)
    off_grid = np.abs(operand - np.rint(operand / step) * step) + 8 * DTYPES["float32"].u * np.abs(operand)
    near_an_end = (operand < low + step) | (operand > high - step)
    rounding = np.where(near_an_end, step, step / 2) * (operand != 0) + 4 * precision.u * np.abs(operand)
    return np.where(np.isfinite(high - low), np.where(is_exact, off_grid, rounding), np.inf)


def _largest_in_block(sizes: Array, block: int) -> Array:
    """For each element, with blocks along the last axis."""
    places = np.arange(sizes.shape[-1])
    return np.maximum.reduceat(sizes, places[::block], axis=-1)[..., places // block]
