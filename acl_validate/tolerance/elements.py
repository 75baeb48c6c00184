"""Judging some of an output's elements, each on its own."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from acl_validate.core.dtypes import Array
from acl_validate.core.policies import Policy
from acl_validate.core.shapes import Shape
from acl_validate.tolerance import rules
from acl_validate.tolerance.expected import Expected
from acl_validate.tolerance.precision import Precision

Positions: TypeAlias = slice | Array  # in the flattened output

_RMS_REACH = 2.5  # in standard deviations: the most that the RMS check allows, which is for its fewest samples


class Judged(NamedTuple):
    check: rules.Check
    unchecked: Array  # True where there is no agreed value; it may be one value for all

    @property
    def wrong(self) -> Array:
        return ~(self.check.ok | self.unchecked)

    @property
    def right(self) -> Array:
        return self.check.ok & ~self.unchecked if np.count_nonzero(self.unchecked) else self.check.ok

    def ratios(self) -> Array:
        """Error over allowed error. Where none is allowed, the distance counts in halves of a step."""
        check = self.check
        if check.allowed.all():
            return check.distance / check.allowed
        half_step = 0.5 if check.expected.dtype.kind != "f" else np.abs(check.expected) * 2.0**-53
        return check.distance / np.where(check.allowed > 0, check.allowed, half_step)


@dataclass(frozen=True)
class Output:
    """What a kernel gave, and the terms on which it is judged."""

    flat: Array
    shape: Shape
    encoding: rules.Encoding
    precision: Precision
    policy: Policy | None

    def judge(self, expected: Expected, where: Positions) -> Judged:
        value, error = self.each(expected.value, where), self.part(expected.error, where)
        if self.policy is None:
            step = None if expected.step is None else self.part(expected.step, where)
            check = rules.derived(self.flat[where], value, error, step, self.encoding, self.precision)
        else:
            check = rules.explicit(self.flat[where], value, self.encoding, self.policy)
        return Judged(check, self._unchecked(expected, where, value, error))

    def too_wide(self, expected: Expected, where: Positions, mean: float, has_rms: bool) -> Array:
        """Where the derived bound is as large as the element, and as the output's `mean` size, so that a pass shows
        nothing. Under the RMS check, the bound that counts is the error that it allows."""
        error = self.part(expected.error, where)
        if has_rms and error.max() >= mean:
            error = np.fmin(error, _RMS_REACH * self.part(expected.noise, where) + self.part(expected.bias, where))
        if self.precision.ulps and self.encoding.dtype.kind == "float":
            error = error + self.precision.ulps * self.encoding.dtype.spacing(self.each(expected.value, where))
        wide = np.asarray(error >= mean)
        return wide & (error >= np.abs(self.each(expected.value, where))) if np.count_nonzero(wide) else wide

    def _unchecked(self, expected: Expected, where: Positions, value: Array, error: Array) -> Array:
        unchecked = self.part(False if expected.unchecked is None else expected.unchecked, where)
        if value.dtype.kind != "f":
            return unchecked
        if self.policy is None and not error.max() < np.inf:
            unchecked = unchecked | (np.isfinite(value) & ~np.isfinite(error))
        if self.encoding.dtype.kind != "float":  # no integer stands for NaN
            unchecked = unchecked | np.isnan(value)
        return unchecked

    def each(self, values: Any, where: Positions) -> Array:
        """Of an array that broadcasts against the output, the value at each of those positions."""
        array = np.asarray(values)
        whole = array if array.shape == self.shape else np.broadcast_to(array, self.shape)
        return whole.reshape(-1)[where]

    def part(self, values: Any, where: Positions) -> Array:
        """The same, except that a single number stays one."""
        array = np.asarray(values)
        return self.each(array, where) if array.ndim else array


def mean_size(value: Array, encoding: rules.Encoding) -> float:
    """The mean size of the elements that are finite and not zero. A quantised output's is within its range."""
    if value.dtype.kind != "f":
        return 0.0
    sizes = np.abs(value)
    if not (total := sizes.sum()) < np.inf:
        sizes = sizes[np.isfinite(sizes)]
        total = sizes.sum()
    mean, dtype = float(total / max(np.count_nonzero(sizes), 1)), encoding.dtype
    return min(mean, encoding.scale * (dtype.max - dtype.min)) if dtype.kind == "quantized" else mean


def spelt_out(expected: Expected) -> Expected:
    """With its broadcast arrays copied out in full, so that taking many parts of them does not copy each time."""
    shape = expected.value.shape
    full: dict[str, Any] = {
        name: np.ascontiguousarray(np.broadcast_to(array, shape))
        for name, array in vars(expected).items()
        if isinstance(array, np.ndarray) and array.ndim
    }
    return replace(expected, **full)
