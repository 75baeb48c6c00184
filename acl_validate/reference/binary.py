"""Functions of two broadcast tensors that have no fused activation."""

import numpy as np

from acl_validate.core.dtypes import Array


def prelu(x: Array, slope: Array) -> Array:
    """slope * x where x < 0, else x. The slopes broadcast to x by NumPy's rule, and may be negative or above 1."""
    return np.where(x < 0, slope * x, x)


def pow(x: Array, y: Array) -> Array:
    """x to the power y, as in C: 0^0 is 1, and a negative x gives NaN unless y is a whole number."""
    # NumPy swaps a lone exponent of 0.5 for sqrt, which differs at -inf.
    return np.where((x == -np.inf) & (y == 0.5), np.inf, np.power(x, y))


def squared_difference(x: Array, y: Array) -> Array:
    """(x - y)^2. An integer result that does not fit wraps."""
    return np.square(np.subtract(x, y))
