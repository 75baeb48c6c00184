"""Sums of products over named axes."""

import numpy as np

from acl_validate.core.dtypes import Array


def einsum(a: Array, b: Array | None, equation: str) -> Array:
    """The products of a and b, or the elements of a alone, summed over each axis that the result of `equation` does
    not name. A letter that one operand repeats takes its diagonal. Only the axes of an ellipsis broadcast.
    """
    operands = [a] if b is None else [a, b]
    return np.asarray(np.einsum(equation, *operands, optimize=b is not None))


def batched_gemm(a: Array, b: Array, alpha: float, transpose_a: bool, transpose_b: bool) -> Array:
    """alpha a b, for matrices on the last two axes, each transposed first if its flag says so. Leading axes
    broadcast."""
    return alpha * ((a.mT if transpose_a else a) @ (b.mT if transpose_b else b))
