"""Making and applying masks."""

import numpy as np

from acl_validate.core.dtypes import Array


def trilu(x: Array, upper: bool, diagonal: int) -> Array:
    """Of each matrix on the last two axes, the elements with column - row >= `diagonal`, or without `upper` those with
    column - row <= `diagonal`. The others become 0, whatever they were."""
    offsets = np.arange(x.shape[-1]) - np.arange(x.shape[-2])[:, None]
    return np.where(offsets >= diagonal if upper else offsets <= diagonal, x, np.zeros((), x.dtype))


def hardmax(x: Array, axis: int) -> Array:
    """1 at the first of the largest elements along `axis`, and 0 elsewhere."""
    y = np.zeros_like(x)
    np.put_along_axis(y, x.argmax(axis, keepdims=True), 1, axis)
    return y


def is_nan(x: Array) -> Array:
    """True where x is NaN, whatever its sign and payload."""
    return np.isnan(x)


def is_inf(x: Array, sign: str) -> Array:
    """True where x is an infinity of that `sign`."""
    return {"any": np.abs(x), "positive": x, "negative": -x}[sign] == np.inf
