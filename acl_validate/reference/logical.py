"""Logic. Any byte that is not zero is true; the result has the input's type, and is 0 or 1."""

import numpy as np

from acl_validate.core.dtypes import Array


def logical_not(x: Array) -> Array:
    """1 where x is zero, else 0."""
    return np.asarray(x == 0, x.dtype)


def logical_and(x: Array, y: Array) -> Array:
    """1 where neither is zero, else 0. The operands broadcast as in NumPy."""
    return np.asarray((x != 0) & (y != 0), x.dtype)


def logical_or(x: Array, y: Array) -> Array:
    """1 where either is not zero, else 0. The operands broadcast as in NumPy."""
    return np.asarray((x != 0) | (y != 0), x.dtype)


def logical_xor(x: Array, y: Array) -> Array:
    """1 where exactly one is not zero, else 0. The operands broadcast as in NumPy."""
    return np.asarray((x != 0) ^ (y != 0), x.dtype)
