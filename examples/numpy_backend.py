"""A backend in NumPy, with one bug on purpose.

acl-validate run --backend numpy_backend.py
"""

import itertools

import numpy as np

from acl_validate import Backend

backend = Backend("numpy", version=np.__version__)


@backend.kernel("add", dtypes=["float32", "int32"], only={"activation": ["none", "relu"]})
def add(x, y, activation):
    return np.maximum(x + y, 0) if activation == "relu" else x + y


@backend.kernel("avg_pool", dtypes=["float32"], only={"rounding": ["floor", "ceil_keep"], "divisor": ["padded"]})
def avg_pool(x, kernel, stride, pads, rounding):
    """The bug: the last window of ceil rounding hangs over the padding, and is still divided by its whole size."""
    x = np.pad(x, [(0, 0), (0, 0), *pads])
    if rounding == "ceil_keep":
        x = np.pad(x, [(0, 0), (0, 0), *((0, (k - size) % s) for size, k, s in zip(x.shape[2:], kernel, stride))])
    total = 0
    for tap in itertools.product(*map(range, kernel)):
        total += x[(..., *(slice(t, size - k + t + 1, s) for t, size, k, s in zip(tap, x.shape[2:], kernel, stride)))]
    return total / np.float32(np.prod(kernel))
