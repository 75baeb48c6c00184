"""Tensors made from attributes alone."""

import numpy as np

from acl_validate.core.dtypes import DTYPES, Array
from acl_validate.core.shapes import Shape
from acl_validate.signatures.sequences import range_shape


def range(start: float, stop: float, step: float, dtype: str) -> Array:
    """y[i] = start + i * step, for the ceil((stop - start) / step) values before `stop`. For an integer type all
    three are whole numbers, and the step may be negative even if the type is unsigned."""
    (count,) = range_shape(start, stop, step, dtype)
    if DTYPES[dtype].kind == "float":
        return start + np.arange(count) * step
    # Modulo 2^64, one formula is exact for signed and unsigned types alike.
    first, by = np.uint64(int(start) % 2**64), np.uint64(int(step) % 2**64)
    return (first + np.arange(count, dtype=np.uint64) * by).astype(DTYPES[dtype].storage)


def fill(shape: Shape, value: float, dtype: str) -> Array:
    """Every element is `value`. A float type rounds it; an integer or bool type must hold it."""
    return np.full(shape, value) if DTYPES[dtype].kind == "float" else np.full(shape, int(value), dtype)
