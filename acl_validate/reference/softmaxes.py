"""Softmax and its logarithm."""

import numpy as np

from acl_validate.core.dtypes import Array
from acl_validate.reference.arithmetic.row_blocks import in_blocks


def shifted(x: Array, axis: int, beta: float) -> Array:
    """beta (x - max x), as a new array."""
    exponents = x - x.max(axis, keepdims=True)
    if beta != 1:
        exponents *= beta
    return exponents


def softmax(x: Array, axis: int, beta: float) -> Array:
    """exp(beta x) / sum of exp(beta x) along one axis.

    An element of -inf gives 0, and a NaN makes its whole row NaN. A row that holds +inf, or nothing but -inf, has no
    agreed value.
    """
    lines = x.swapaxes(axis, -1)
    rows = lines.reshape(-1, lines.shape[-1])

    def normalise(at: slice, y: Array) -> None:
        # Mostly float64 needs no shift, which saves two passes: if each sum is at least 1, nothing underflows sooner.
        if beta == 1:
            with np.errstate(over="ignore"):
                sums = np.exp(rows[at], out=y).sum(1, keepdims=True)
        if beta != 1 or not 1 <= sums.min() <= sums.max() < 1e130:
            sums = np.exp(shifted(rows[at], 1, beta), out=y).sum(1, keepdims=True)
        y *= 1 / sums

    return in_blocks(rows, normalise).reshape(lines.shape).swapaxes(axis, -1)


def log_softmax(x: Array, axis: int, beta: float) -> Array:
    """beta x - log(sum of exp(beta x)) along one axis: the logarithm of `softmax`, finite wherever x is."""
    y = shifted(x, axis, beta)
    # The largest term is 1. Leaving it to log1p keeps what the others add below the last bit of that 1.
    largest = y == 0
    y -= np.log1p((np.exp(y) - largest).sum(axis, keepdims=True) + (largest.sum(axis, keepdims=True) - 1))
    return y
