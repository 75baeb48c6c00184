"""Resize."""

from jax import Array, image

from acl_validate.backends.jax.table import traced
from acl_validate.core.errors import Unsupported
from acl_validate.core.shapes import Shape

# Linear resizing builds a dense matrix of weights for each axis that changes (compute_weight_mat in
# jax/_src/image/scale.py). One of this size takes over 1 GB, and from 87,632 pixels to 21,908 it would take 15 GB.
_MOST_WEIGHTS = 2**27


@traced("resize", only={"mode": ["nearest", "linear"], "nearest": ["round_prefer_ceil"]})
def resize(x: Array, output_size: Shape, mode: str) -> Array:
    weights = sum(size * count for size, count in zip(x.shape[2:], output_size) if size != count)
    if mode == "linear" and weights > _MOST_WEIGHTS:
        raise Unsupported("linear resize holds a weight for each pair of input and output positions: over 1 GB here")
    return image.resize(x, (*x.shape[:2], *output_size), mode, antialias=False)
