"""Results whose length depends on the data, filled up to the greatest length."""

import numpy as np

from acl_validate.core.dtypes import Array


def _filled(found: Array, length: int, fill: int) -> Array:
    result = np.full((length, *found.shape[1:]), fill, found.dtype)
    result[: len(found)] = found
    return result


def nonzero(x: Array) -> Array:
    """A row of int64 coordinates for each element that is not 0, in row-major order. NaN is not 0, and -0 is.

    There are as many rows as x has elements, and those that are left over hold -1.
    """
    return _filled(np.argwhere(x).astype(np.int64), x.size, -1)


def compress(x: Array, condition: Array, axis: int) -> tuple[Array, Array]:
    """(y, count). y has the slices of x along `axis` whose `condition` is true, in order, and then zeros up to the
    length of x. `count` is how many were kept, as int64."""
    kept = np.moveaxis(x, axis, 0)[condition]
    return np.moveaxis(_filled(kept, len(condition), 0), 0, axis), np.asarray(len(kept), np.int64)


def unique(x: Array, order: str, return_first: bool) -> tuple[Array, ...]:
    """(values, inverse, counts), over all the elements of x: each distinct value once, rising or as first seen; for
    each element, the position of its value; and how often each value occurs. `return_first` adds the flat position at
    which each value first occurs.

    `values` and `counts` are filled with 0 up to the size of x, and the first positions with -1.
    """
    values, first, inverse, counts = np.unique(x.ravel(), return_index=True, return_inverse=True, return_counts=True)
    if order == "first_seen":
        ranking = np.argsort(first)
        values, first, counts, inverse = values[ranking], first[ranking], counts[ranking], np.argsort(ranking)[inverse]
    outputs = _filled(values, x.size, 0), inverse.reshape(x.shape), _filled(counts, x.size, 0)
    return (*outputs, _filled(first, x.size, -1)) if return_first else outputs
