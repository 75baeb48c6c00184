"""Pooling, which JAX has as the maximum and the sum of each window."""

import math

from jax import Array, lax

from acl_validate.backends.jax.table import Function, traced
from acl_validate.core.shapes import Shape
from acl_validate.signatures.rules.windows import PadPairs


def _reduce(
    x: Array, start: float, combine: Function, kernel: Shape, stride: Shape, pads: PadPairs, dilation: Shape
) -> Array:
    padding = ((0, 0), (0, 0), *pads)
    return lax.reduce_window(x, start, combine, (1, 1, *kernel), (1, 1, *stride), padding, None, (1, 1, *dilation))


@traced("max_pool")
def max_pool(x: Array, kernel: Shape, stride: Shape, pads: PadPairs, dilation: Shape) -> Array:
    return _reduce(x, -math.inf, lax.max, kernel, stride, pads, dilation)


@traced("avg_pool", only={"divisor": ["padded", "kernel"]})
def avg_pool(x: Array, kernel: Shape, stride: Shape, pads: PadPairs, dilation: Shape, divisor: str) -> Array:
    """No window overhangs the padding, so the two divisors are the same."""
    return _reduce(x, 0.0, lax.add, kernel, stride, pads, dilation) / math.prod(kernel)
