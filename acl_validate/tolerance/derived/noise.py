"""The seeded source of rounding errors for one run of a computation."""

import math
import random
from functools import cache

import numpy as np

from acl_validate.core.dtypes import Array, DType
from acl_validate.tolerance.precision import Precision

_RUN_BITS = 15
_RUN = 1 << _RUN_BITS  # of draws that are taken from the pool at once
_UNIFORM = math.sqrt(3) * 2.0**-63  # takes a random int64 to a standard deviation of 1
_NEAR_THE_END = 16  # roundings below the largest number, from where a kernel may overflow


@cache
def _pool() -> Array:
    """Uniform draws of deviation 1. Taking a slice of them is cheaper than drawing."""
    return np.random.PCG64(0).random_raw(2 * _RUN).view(np.int64) * _UNIFORM


class Noise:
    """There are four kinds of run.

    - The exact one has a `strength` of 0, and an ordinary one of 1.
    - A probe looks for ties and cut-offs. It has more strength, and a twin with the same seed and the opposite sign.
    - The `literal` run has no random errors, but really rounds each result, as a plain kernel would. It shows the
      errors that lean one way, as when a small bias is lost in every sum that it is added to.

    No method changes the array that it is given.
    """

    def __init__(self, precision: Precision, seed: int = 0, strength: float = 0.0, *, literal: bool = False) -> None:
        self.precision, self.strength, self.literal = precision, strength, literal
        self.exact, self.probing = strength == 0, abs(strength) > 1
        self._random = random.Random(seed)

    def added(self, values: Array, deviation: Array | float) -> Array:
        """float64 `values` with errors of that standard deviation. Where it is not finite there are none."""
        if self.exact or self.literal:
            return values
        errors = np.empty_like(values, np.float64)
        errors[...] = deviation
        return self._with_errors(values, errors)

    def scaled(self, values: Array, relative: float) -> Array:
        """The same with a deviation that is a share of each value."""
        if self.exact or self.literal:
            return values
        return self._with_errors(values, np.asarray(np.abs(values) * relative))

    def stored(self, values: Array, dtype: DType) -> Array:
        """`values` after a rounding to `dtype`."""
        return self.rounded(values, dtype.u, dtype, dtype)

    def rounded(
        self, values: Array, relative: Array | float, digits: DType, span: DType, least: Array | float | None = None
    ) -> Array:
        """`values` with a `relative` error, or the absolute error `least` where that is more. They are then kept with
        the digits of one type, and within the range of another."""
        if self.exact or values.size == 0:
            return values
        if self.literal:
            return _nearest(values, digits, span) if np.any(relative) else values
        deviation = np.asarray(np.abs(values))
        deviation *= relative
        if least is not None:
            np.maximum(deviation, least, out=deviation)
        underflow = self.precision.underflow(span)
        if not deviation.min() >= underflow:
            np.maximum(deviation, np.minimum(np.abs(values), underflow), out=deviation)
        return self.within_range(self._with_errors(values, deviation), span)

    def converted(self, values: Array, digits: DType, span: DType) -> Array:
        """Constants after a rounding, which leaves alone those that need none."""
        if self.exact or values.dtype.kind != "f":
            return values
        if self.literal:
            return _nearest(values, digits, span)
        if values.ndim == 0:
            return np.array(self._converted_number(float(values), digits, span))
        size = np.abs(values)
        spare_digits = size.view(np.int64) & (2 ** (53 - digits.digits) - 1)
        inexact = (spare_digits != 0) | (size < span.tiny)
        deviation = np.maximum(digits.u * size, np.minimum(size, self.precision.underflow(span)))
        return self.added(values, deviation * inexact)

    def _converted_number(self, number: float, digits: DType, span: DType) -> float:
        """The same without NumPy, which takes ten times as long."""
        size = abs(number)
        if not math.isfinite(size) or (size >= span.tiny and (math.frexp(size)[0] / digits.u).is_integer()):
            return number
        deviation = max(digits.u * size, min(size, self.precision.underflow(span)))
        return number + deviation * self.strength * math.sqrt(3) * self._random.uniform(-1, 1)

    def within_range(self, values: Array, dtype: DType) -> Array:
        """A kernel may keep a value in a wider type than it has to, so only one probe of each pair overflows and
        vanishes."""
        if self.strength <= 1 or values.size == 0:
            return values
        size, underflow = np.abs(values), self.precision.underflow(dtype)
        largest = dtype.max * (1 - _NEAR_THE_END * dtype.u)
        if not size.max() <= largest:
            values = np.where(size > largest, values * np.inf, values)
        if not size.min() >= underflow:
            values = np.where(size < underflow, values * 0, values)
        return values

    def _with_errors(self, values: Array, deviation: Array) -> Array:
        """Turns `deviation`, a new array of the same shape, into the result."""
        if values.dtype.kind == "c":
            real = self._with_errors(values.real, deviation.copy())
            return np.asarray(real + 1j * self._with_errors(values.imag, deviation))
        errors = deviation.ravel("K")
        for start in range(0, errors.size, _RUN):
            part, first = errors[start : start + _RUN], self._random.getrandbits(_RUN_BITS)
            part *= _pool()[first : first + part.size]
        if self.probing:
            errors *= self.strength
        if not math.isfinite(errors.sum()):  # a dot product would be quicker, but wakes the threads of BLAS
            errors[~np.isfinite(errors)] = 0
        deviation += values
        return deviation


def _nearest(values: Array, digits: DType, span: DType) -> Array:
    """Nothing overflows here; the probes see to that."""
    if values.dtype.kind == "c":
        return values
    exponent = np.frexp(np.fmax(np.abs(values), span.tiny))[1] - digits.digits
    return np.asarray(np.ldexp(np.rint(np.ldexp(values, -exponent)), exponent))
