"""The seeded source of rounding errors for one run of a computation."""

import math
import random
from functools import cache

import numpy as np

from acl_validate.core.dtypes import Array, DType
from acl_validate.tolerance.expected import Expected
from acl_validate.tolerance.precision import Precision

_POOL = 131_071  # a prime, so that no tensor's rows repeat with it
_UNIFORM = math.sqrt(3) * 2.0**-63  # takes a random int64 to a standard deviation of 1
_WORST_CASE = 4  # a hand-written bound counts as this many standard deviations


@cache
def _pool() -> Array:
    """Uniform draws of deviation 1, twice over so that a slice may start anywhere. Slicing is cheaper than drawing."""
    draws = np.random.PCG64(0).random_raw(_POOL).view(np.int64) * _UNIFORM
    return np.concatenate((draws, draws))


class Noise:
    """`strength` is 0 for the exact run and 1 for an ordinary one. A probe, which looks for ties and cut-offs, has
    more, and is run again with the same seed and the opposite sign.

    No method changes the array that it is given.
    """

    def __init__(self, precision: Precision, seed: int = 0, strength: float = 0.0) -> None:
        self.precision, self.strength = precision, strength
        self._random = random.Random(seed)

    @property
    def exact(self) -> bool:
        return self.strength == 0

    @property
    def probing(self) -> bool:
        return abs(self.strength) > 1

    def added(self, values: Array, deviation: Array | float) -> Array:
        """float64 `values` with errors of that standard deviation. Where it is not finite there are none."""
        if self.exact:
            return values
        if values.dtype.kind == "c":
            return self.added(values.real, deviation) + 1j * self.added(values.imag, deviation)
        errors = self._draws(values)
        errors *= deviation
        if not math.isfinite(errors.sum()):
            errors[~np.isfinite(errors)] = 0
        errors += values
        return errors

    def stored(self, values: Array, dtype: DType | None = None) -> Array:
        """`values` after a rounding to `dtype`, by default the kernel's working type."""
        dtype = dtype or self.precision.working
        return self.rounded(values, dtype.u, dtype)

    def converted(self, values: Array, dtype: DType) -> Array:
        """Constants after a rounding to `dtype`, which leaves those alone that it can hold."""
        if self.exact or values.dtype.kind != "f":
            return values
        size = np.abs(values)
        spare_digits = size.view(np.int64) & (2 ** (53 - dtype.digits) - 1)
        inexact = (spare_digits != 0) | (size < dtype.tiny)
        deviation = np.maximum(dtype.u * size, np.minimum(size, self.precision.underflow(dtype)))
        return self.added(values, deviation * inexact)

    def rounded(
        self, values: Array, relative: Array | float, dtype: DType, least: Array | float | None = None
    ) -> Array:
        """`values` with a `relative` error or else the absolute error `least`, and within the range of `dtype`."""
        if self.exact or values.size == 0:
            return values
        size = np.abs(values)
        deviation = size * relative
        if least is not None:
            deviation = np.maximum(deviation, least)
        underflow = self.precision.underflow(dtype)
        if not deviation.min() >= underflow:
            deviation = np.maximum(deviation, np.minimum(size, underflow))
        return self.within_range(self.added(values, deviation), dtype)

    def within_range(self, values: Array, dtype: DType) -> Array:
        """A kernel may keep a value in a wider type than it has to, so only the probes overflow and vanish."""
        if not self.probing or values.size == 0:
            return values
        size, underflow = np.abs(values), self.precision.underflow(dtype)
        if not size.max() <= dtype.max:
            values = np.where(size > dtype.max, values * np.inf, values)
        if self.strength > 0 and not size.min() >= underflow:
            values = np.where(size < underflow, values * 0, values)
        return values

    def within(self, expected: Expected) -> Array:
        """A value that a right kernel might store for an operator with a bound of its own, such as a graph's node."""
        if self.exact or expected.value.dtype.kind != "f":
            return expected.value
        deviation = expected.error / _WORST_CASE
        if expected.noise is not None and self.precision.random_terms:
            deviation = np.fmin(deviation, expected.noise + expected.bias / _WORST_CASE)
        return self.stored(self.added(expected.value, deviation))

    def _draws(self, values: Array) -> Array:
        """One for each value, of deviation `strength`.

        Equal values round alike, so over a long sum their errors add up and do not cancel. Half of the variance is
        therefore a hash of the value. A probe has no such half, as its twin meets other values and must mirror it.
        """
        start, multiplier = self._random.randrange(_POOL), self._random.getrandbits(63) | 1
        if values.size <= _POOL:
            independent = _pool()[start : start + values.size]
        else:
            independent = np.resize(_pool()[start : start + _POOL], values.size)
        if self.probing:
            return (independent * self.strength).reshape(values.shape)
        draws = (np.ravel(values).view(np.int64) * multiplier) * _UNIFORM
        draws += independent
        draws *= self.strength * math.sqrt(0.5)
        return draws.reshape(values.shape)
