"""Working through the rows of a matrix a few at a time, so that they stay in the cache through several passes."""

import math
from collections.abc import Callable

import numpy as np

from acl_validate.core.dtypes import Array
from acl_validate.core.shapes import Shape

_CACHED = 1 << 15  # elements
_LONG_ROW = 256
_LINE = 64  # bytes in a cache line


def in_blocks(rows: Array, fill: Callable[[slice, Array], object]) -> Array:
    """An array like `rows`, made by calling `fill(at, result[at])` for each block `at`."""
    result, step = _aligned(rows.shape), _CACHED // rows.shape[1] + 1
    with np.errstate():  # it restores the buffer size
        if rows.shape[1] >= _LONG_ROW:
            np.setbufsize(_LONG_ROW)  # or NumPy copies long rows into its buffers for each broadcast
        for start in range(0, len(rows), step):
            at = slice(start, start + step)
            fill(at, result[at])
    return result


def _aligned(shape: Shape) -> Array:
    """An empty array. A large one starts at a cache line, or each of the widest vectors would straddle two."""
    count = math.prod(shape)
    if count < _CACHED:
        return np.empty(shape)
    room = np.empty(count + _LINE // 8)
    start = -room.ctypes.data % _LINE // 8
    return room[start : start + count].reshape(shape)
